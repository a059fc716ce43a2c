// One worker's calls, many in flight at once.

import { isThenable } from '../calls.js'
import { report } from '../channel.js'
import { createContext, heartbeat } from '../context.js'
import type { LoadedWorkload } from '../load.js'
import { type CellSpec, monotonicNow } from '../protocol.js'
import { nextTurn } from '../timers.js'
import { range } from '../workers/worker.js'
import { RoundValues, reportRounds } from './rounds.js'
import { stopwatch } from './stopwatch.js'

export const OVERLAP_ROUNDS = 10
/** The workers share this time, of work and of waiting. Each starts no further round once its share is used. */
const OVERLAP_MS = 400

/**
 * Calls in flight together always have different iterations, since a workload may name files after them. Iteration 0
 * runs alone, since a workload may set itself up in it, unless that would leave nothing to overlap.
 */
export function callAtOnce(spec: CellSpec, workload: LoadedWorkload, worker: number): Promise<void> {
  const values = new RoundValues(spec, worker)
  const all = range(spec.iterations)
  const { call } = workload
  let [inFlight, overlapped] = [0, false]

  async function make(iteration: number, round: number): Promise<Buffer | null> {
    if (inFlight > 0 && !overlapped) {
      overlapped = true
      report({ type: 'overlapped' })
    }
    const returned = call(createContext(spec, worker, iteration, round > 0))
    if (!isThenable(returned)) return values.encode(returned)
    inFlight++
    try {
      return values.encode(await returned)
    } finally {
      inFlight--
      heartbeat()
    }
  }

  /** If a call throws, the others may have been disturbed, so none of their values counts. */
  async function makeTogether(iterations: number[], round: number): Promise<void> {
    const results = await Promise.all(iterations.map((iteration) => make(iteration, round)))
    for (const [index, iteration] of iterations.entries()) values.add(iteration, results[index] ?? null)
    await nextTurn()
  }

  return reportRounds(workload, async () => {
    const spent = stopwatch()
    const end = monotonicNow() + spec.timeoutMs / 3 / spec.workers
    await makeTogether([0], 0)
    await makeTogether(all.slice(1), 0)
    const isFew = spec.iterations <= 2
    const wantsRound = (round: number): boolean =>
      overlapped
        ? round < OVERLAP_ROUNDS && spent() < OVERLAP_MS / spec.workers && monotonicNow() < end
        : isFew && round === 1
    for (let round = 1; wantsRound(round); round++) {
      if (round === 1 && !(await values.tryAgain(0, () => call(createContext(spec, worker, 0, true))))) return
      if (round > 1 && !isFew) await makeTogether([0], round)
      await makeTogether(isFew ? all : all.slice(1), round)
    }
  })
}
