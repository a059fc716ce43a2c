// How often a fault strikes, and how many clean trials it takes to say that a change ended it.
import type { CellResult, TrialCounts } from '../model/result.js'

export const FEWEST_TRIALS = 5
export const MOST_TRIALS = 30
/** Every answer here holds with 95% confidence. */
const RISK = 0.05

/** How many trials showed a fault of the code under test, expected or not. */
export function faultCount(outcomes: TrialCounts['outcomes']): number {
  const { passed, skipped, 'harness-error': harness, ...faults } = outcomes
  return Object.values(faults).reduce((sum, count) => sum + count, 0)
}

/** The share of a cell's trials that showed a fault. */
export function rateOf({ trials }: CellResult): number {
  return faultCount(trials.outcomes) / Math.max(1, trials.total)
}

/** How many clean trials make it 95% sure that a change ended a fault with this rate. Null if that is too many. */
export function trialsToTell(rate: number): number | null {
  const needed = rate > 0 ? Math.ceil(Math.log(RISK) / Math.log(1 - rate)) : Infinity
  return needed > MOST_TRIALS ? null : Math.max(FEWEST_TRIALS, needed)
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
