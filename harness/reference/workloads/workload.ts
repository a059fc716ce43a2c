import { isMainThread } from 'node:worker_threads'
import type { Workload } from '../../model/workload.js'
import { selectedLayer } from '../dispatch.js'
import { LAYERS } from '../layers/table.js'
import { probe } from '../probes.js'
import { type MakeProblem, verify } from './problems.js'

/** A workload that makes one synchronous parallel call, and checks it. */
export function workloadOf(makeProblem: MakeProblem): Workload {
  return (ctx) => {
    forceOverlap()
    const problem = makeProblem(() => ctx.random())
    return verify(problem, problem.call({}))
  }
}

/**
 * Threads that start together need not overlap: on a loaded machine, one can finish before the next runs. So on a
 * layer that is not thread-safe, the first worker thread stays in a region until a second enters one. It is still
 * the layer that notices, and if it did not, both would go on.
 */
export function forceOverlap(): void {
  const hasCompany = !isMainThread && Number(process.env.ISOMATRIX_CELL_THREADS) > 1
  if (hasCompany && !LAYERS[selectedLayer()].threadSafe) probe('meet', [2])
}
