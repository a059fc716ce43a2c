import type { WorkloadContext } from '../../model/workload.js'
import { elementwise, loop, type MakeProblem, matmul, rowwise, verify } from './problems.js'
import { forceOverlap } from './workload.js'

export { threadingLayer as layer } from '../dispatch.js'
export const compare = false

const PROBLEMS = [loop, elementwise, rowwise, matmul]

/** Any kernel, serial or parallel, sync or async. */
export default async function mix(ctx: WorkloadContext): Promise<number> {
  forceOverlap()
  const makeProblem = PROBLEMS[Math.floor(ctx.random() * PROBLEMS.length)] as MakeProblem
  // Every worker starts with a parallel call, so what an unsafe layer must do does not depend on the seed.
  const options = { serial: ctx.random() < 0.5 && ctx.iteration > 0 }
  const isAsync = ctx.random() < 0.5
  const problem = makeProblem(() => ctx.random())
  return verify(problem, isAsync ? await problem.callAsync(options) : problem.call(options))
}
