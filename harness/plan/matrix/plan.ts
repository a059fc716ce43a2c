import { MODES, type ModeName, WORKER_KINDS, type WorkerKind } from '../../model/modes.js'
import { seededRandom } from '../../model/random.js'

/** What `random` mixes in a run of these modes: fork(2) takes part only where the run has opted in to it. */
export function kindsOf(modes: ModeName[]): WorkerKind[] {
  return WORKER_KINDS.filter((kind) => !MODES[kind].forks || modes.includes(kind))
}

/** How each worker of a `random` cell starts. All backends share a plan, so that their cells can be compared. */
export function planOf(kinds: WorkerKind[], workers: number, seed: number, workload: string): WorkerKind[] {
  const random = seededRandom('plan', seed, workload)
  for (;;) {
    const plan = Array.from({ length: workers }, () => kinds[Math.floor(random() * kinds.length)] as WorkerKind)
    // A plan of one kind only repeats that kind's own mode.
    if (new Set(plan).size >= Math.min(2, workers, kinds.length)) return plan
  }
}
