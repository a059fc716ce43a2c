// The two tasks of a tinypool worker, thread or process.
import { arrive, type ThreadBarrier } from '../barrier.js'
import { makeCalls } from '../calls.js'
import { reportChannels } from '../channel.js'
import { enterCell } from '../identity.js'
import { type LoadedWorkload, loadWorkload } from '../load.js'
import type { CellSpec } from '../protocol.js'

interface Orders {
  spec: CellSpec
  worker: number
}

let orders: Orders
let workload: LoadedWorkload | null

export async function load(given: Orders): Promise<boolean> {
  const { parentPort, threadId } = process.getBuiltinModule('node:worker_threads')
  orders = given
  enterCell(orders.spec, orders.worker, threadId)
  // The pool's task port holds a thread until it is released. This port would hold it for ever.
  if (parentPort) parentPort.unref()
  else reportChannels([0, 1, 2, Object(process.channel).fd])
  workload = await loadWorkload(orders.spec)
  return workload !== null
}

export async function call({ barrier }: { barrier?: ThreadBarrier }): Promise<void> {
  if (barrier) arrive(barrier)
  if (workload) await makeCalls(orders.spec, workload, orders.worker)
}
