// Faults in the values that calls returned.

import type { Fault } from '../model/trial.js'
import type { Mismatch } from './compare.js'
import { capitalise, faultOf, nameOf, type Shape } from './fault.js'
import type { Observations, Participant } from './observations.js'
import type { Varying } from './varying.js'

/** The values that one run's calls returned. `V` is the type that stores them. */
export interface Comparable<V> {
  /** Where a participant's values differ from what the same calls returned in `baseline`. */
  differencesOf(one: Participant, baseline: V, tolerance: number | null, varying?: Varying): Iterable<CallDifference>
  areAllEmptyObjects(): boolean
}

export interface CallDifference extends Mismatch {
  /** Tells one call of the workload from another. */
  call: string
  /** Whether the participant had made that call before. */
  isRepeat: boolean
}

export interface Difference extends Pick<CallDifference, 'part' | 'isRepeat'> {
  who: number | null
  text: string
}

/** For each participant, its first value that is not as in the baseline. */
export function differences<V extends Comparable<V>>(
  seen: Observations,
  values: V,
  baseline: V,
  tolerance: number | null,
  varying?: Varying,
): Difference[] {
  return seen.everyone.flatMap((one) => {
    const [first] = values.differencesOf(one, baseline, tolerance, varying)
    return first ? { who: one.who, text: first.describe(), part: first.part, isRepeat: first.isRepeat } : []
  })
}

export function valueFaults(shape: Shape, seen: Observations, found: Difference[]): Fault[] {
  return found.map(({ who, text }) => {
    const one = seen.participant(who)
    const message = `${capitalise(nameOf(one))}, ${text} as in the serial run`
    return faultOf(shape, one, 'wrong-result', message, { phase: 'call' })
  })
}
