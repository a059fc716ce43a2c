// What a worker that calls until it is interrupted is doing, in memory that the main thread can read at any moment.
export type CallState = Int32Array

/** `idle` is before the first call, and after an error or an exit. */
const STATES = ['idle', 'between-calls', 'in-call'] as const
type CallPhase = (typeof STATES)[number]

export const createCallState = (): CallState => new Int32Array(new SharedArrayBuffer(4))

export const stateOf = (callState: CallState): CallPhase | undefined => STATES[Atomics.load(callState, 0)]

export function setState(callState: CallState, state: CallPhase): void {
  Atomics.store(callState, 0, STATES.indexOf(state))
}
