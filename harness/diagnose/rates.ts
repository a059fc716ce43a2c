// How often a fault strikes, and how many clean trials it takes to say that a change ended it.

import { sum } from '../model/collections.js'
import type { TrialCounts } from '../model/result.js'

export const FEWEST_TRIALS = 5
export const MOST_TRIALS = 30
/** An answer here holds with 95% confidence, unless it says otherwise. */
const RISK = 0.05

/** How many trials showed a fault of the code under test, expected or not. */
export function faultCount(outcomes: TrialCounts['outcomes']): number {
  const { passed, skipped, 'harness-error': harness, ...faults } = outcomes
  return sum(Object.values(faults))
}

/** How many trials miss a fault with this rate no more often than `risk`. */
export const trialsToMeet = (rate: number, risk: number): number =>
  rate > 0 ? Math.ceil(Math.log(risk) / Math.log1p(-rate)) : Infinity

/** How many clean trials make it 95% sure that a change ended a fault with this rate. Null if that is too many. */
export function trialsToTell(rate: number): number | null {
  const needed = trialsToMeet(rate, RISK)
  return needed > MOST_TRIALS ? null : Math.max(FEWEST_TRIALS, needed)
}

/** How many clean trials rule out a fault that struck so often. A search judges several candidates, so it risks less. */
export function trialsToClear(faults: number, trials: number): number {
  return Math.max(FEWEST_TRIALS, trialsToMeet(lowestRate(faults, trials), 0.01))
}

/** The rate that a fault has at least, at 95% confidence (Clopper and Pearson's bound). One fault in one trial gives 5%. */
export function lowestRate(faults: number, trials: number): number {
  let [low, high] = [0, faults / Math.max(1, trials)]
  while (high - low > 1e-9) {
    const rate = (low + high) / 2
    if (1 - chanceOfFewer(faults, trials, rate) < RISK) low = rate
    else high = rate
  }
  return low
}

/** The binomial chance of fewer than so many faults. Each term is kept as a logarithm, or long runs would underflow. */
function chanceOfFewer(faults: number, trials: number, rate: number): number {
  let chance = 0
  let logTerm = trials * Math.log1p(-rate)
  for (let count = 0; count < faults; count++) {
    chance += Math.exp(logTerm)
    logTerm += Math.log(((trials - count) / (count + 1)) * (rate / (1 - rate)))
  }
  return chance
}
