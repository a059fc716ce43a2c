import { makeCalls } from '../calls.js'
import { report } from '../channel.js'
import { become } from '../identity.js'
import { loadWorkload } from '../load.js'
import type { CellSpec } from '../protocol.js'
import { range } from '../workers/worker.js'

/** Also makes the serial baseline, and the calls of `isolatedMap`. */
export async function serial(spec: CellSpec): Promise<void> {
  const workload = await loadWorkload(spec)
  if (!workload) return
  if (spec.baseline && !spec.baseline.evenIfOptedOut && workload.compare === false) {
    return report({ type: 'skipped', reason: 'The workload exports `compare = false`.' })
  }
  const workers = range(spec.workers)
  for (const worker of spec.baseline?.reversed ? workers.reverse() : workers) {
    become(worker)
    await makeCalls(spec, workload, worker)
  }
  become(null)
}
