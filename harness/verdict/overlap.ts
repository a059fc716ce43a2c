// What errors mean when calls overlap. A library may refuse such calls, and a workload may not be written for them.
import type { Cell } from '../model/cell.js'
import type { Outcome } from '../model/outcome.js'
import type { Fault } from '../model/trial.js'
import type { Observations } from './observations.js'

/** What a thrown error leads to: it skips the workload's cleaning up, and leaves the other calls in any state. */
const AFTERMATH: Outcome[] = ['exited', 'wrong-result', 'lingered', 'leaked']

/**
 * The error with which overlapping calls were refused, if that is no fault. It is none in `check`, whose workloads were
 * not chosen for this mode, provided that the serial baseline had no fault.
 */
export function refusalOf(cell: Cell, seen: Observations, baseline: { faulty: unknown[] }): string | null {
  if (!cell.compareIfPossible || !seen.pressure.overlapped || baseline.faulty.length > 0) return null
  const errors = [...seen.participants.values()].flatMap((one) => one.errors)
  return errors.find(({ source }) => source !== 'value')?.error.message.split('\n')[0] ?? null
}

/** Drops the errors of a refusal, and what follows from them. A crash, or a hang in native code, remains. */
export function withoutRefusal(seen: Observations, faults: Fault[]): Fault[] {
  const awaitsPromise = seen.waits.some(({ tid, kind }) => tid === seen.main.tid && kind === 'events')
  const isThrown = ({ outcome, inMain }: Fault): boolean => outcome === 'failed' && inMain
  const followsFromIt = ({ outcome }: Fault): boolean =>
    AFTERMATH.includes(outcome) || (outcome === 'deadlocked' && awaitsPromise)
  return faults.filter((fault) => !isThrown(fault) && !followsFromIt(fault))
}
