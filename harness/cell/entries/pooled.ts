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
  else hideMessages()
  // With this, a workload that uses tinypool itself would take this worker for one of its own.
  Reflect.deleteProperty(process, '__tinypool_state__')
  workload = await loadWorkload(orders.spec)
  return workload !== null
}

/** Leaves the `message` event to the workload. The pool's later messages come as internal ones: see `startPooled`. */
function hideMessages(): void {
  reportChannels([Object(process.channel).fd])
  const events: NodeJS.EventEmitter = process
  // The pool's listener is the last, after any that a preloaded module has added.
  const listener = events.listeners('message').at(-1) as (message: unknown) => void
  events.off('message', listener).on('internalMessage', listener)
  process.channel?.ref()
}

export async function call({ barrier }: { barrier?: ThreadBarrier }): Promise<void> {
  if (barrier) arrive(barrier)
  if (workload) await makeCalls(orders.spec, workload, orders.worker)
}
