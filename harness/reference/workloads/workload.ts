import type { Workload } from '../../model/workload.js'
import { forceOverlap } from './overlap.js'
import { type MakeProblem, verify } from './problems.js'

/** A workload that makes one synchronous parallel call, and checks it. */
export function workloadOf(makeProblem: MakeProblem): Workload {
  return (ctx) => {
    forceOverlap()
    const problem = makeProblem(() => ctx.random())
    return verify(problem, problem.call({}))
  }
}
