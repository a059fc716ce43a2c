// What a worker that calls until it is interrupted is doing, in memory that the main thread can read at any moment.
export type Activity = Int32Array

/** `idle` is before the first call, and after an error or an exit. */
const STATES = ['idle', 'between-calls', 'in-call'] as const
type State = (typeof STATES)[number]

export const createActivity = (): Activity => new Int32Array(new SharedArrayBuffer(4))

export const stateOf = (activity: Activity): State | undefined => STATES[Atomics.load(activity, 0)]

export function setState(activity: Activity, state: State): void {
  Atomics.store(activity, 0, STATES.indexOf(state))
}
