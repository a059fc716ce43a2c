import { makeCalls } from '../calls.js'
import { loadWorkload } from '../load.js'
import type { CellSpec } from '../protocol.js'
import { startThread } from '../workers/thread.js'
import { range, runTogether } from '../workers/worker.js'

export async function mainFirst(spec: CellSpec): Promise<void> {
  const workload = await loadWorkload(spec)
  if (!workload || !(await makeCalls(spec, workload, 0))) return
  await runTogether(range(spec.workers).map((worker) => startThread(spec, worker)))
  await makeCalls(spec, workload, 0)
}

export async function sequential(spec: CellSpec): Promise<void> {
  for (const worker of range(spec.workers)) await runTogether([startThread(spec, worker)])
}
