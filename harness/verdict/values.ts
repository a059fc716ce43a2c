// Faults in the values that calls returned.
import type { Fault } from '../model/trial.js'
import { capitalise, faultOf, nameOf, type Shape } from './fault.js'
import type { Observations, Participant } from './observations.js'

/** The values that one run's calls returned. `V` is the type that stores them. */
export interface Comparable<V> {
  /** The first of a participant's values that differs from what the same call returned in `baseline`. */
  firstDifference(one: Participant, baseline: V, tolerance: number | null): string | null
  areAllEmptyObjects(): boolean
}

export interface Difference {
  who: number | null
  text: string
}

/** For each participant, its first value that is not as in the baseline. */
export function differences<V extends Comparable<V>>(
  seen: Observations,
  values: V,
  baseline: V,
  tolerance: number | null,
): Difference[] {
  return seen.everyone.flatMap((one) => {
    const text = values.firstDifference(one, baseline, tolerance)
    return text === null ? [] : { who: one.who, text }
  })
}

export function valueFaults(shape: Shape, seen: Observations, found: Difference[]): Fault[] {
  return found.map(({ who, text }) => {
    const one = seen.participant(who)
    const message = `${capitalise(nameOf(one))}, ${text} as in the serial run`
    return faultOf(shape, one, 'wrong-result', message, { phase: 'call' })
  })
}
