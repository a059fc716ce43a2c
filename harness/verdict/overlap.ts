// What errors mean when calls overlap. A library may refuse such calls, and a workload may not be written for them.
import type { Cell } from '../model/cell.js'
import type { Outcome } from '../model/outcome.js'
import type { Fault } from '../model/trial.js'
import type { Observations } from './observations.js'

type Baseline = { faulty: unknown[] }

/** What a thrown error leads to: it skips the workload's cleaning up, and leaves the other calls in any state. */
const AFTERMATH: Outcome[] = ['exited', 'lingered', 'leaked']

/**
 * The first error, if the overlap may be all that is wrong. That holds in `check`, whose workloads were not chosen for
 * this mode, provided that the serial baseline had no fault.
 */
function overlapError(cell: Cell, { pressure }: Observations, baseline: Baseline) {
  return cell.compareIfPossible && pressure.overlapped && baseline.faulty.length === 0 ? pressure.firstError : null
}

/** The error with which overlapping calls were refused, if that is no fault. A caller must have been able to catch it. */
export function refusalOf(cell: Cell, seen: Observations, baseline: Baseline): string | null {
  const first = overlapError(cell, seen, baseline)
  return first?.source === 'call' ? (first.error.message.split('\n')[0] as string) : null
}

/**
 * Drops the errors of a refusal, and what follows from them. A crash, a hang in native code, or a wrong value from
 * before it remains. An uncaught error is no refusal, but state that the workload shares can cause one too.
 */
export function withOverlapErrors(cell: Cell, seen: Observations, baseline: Baseline, faults: Fault[]): Fault[] {
  const first = overlapError(cell, seen, baseline)
  if (first === null) return faults
  const awaitsPromise = seen.waits.some(({ tid, kind }) => tid === seen.main.tid && kind === 'events')
  const isThrown = ({ outcome, inMain }: Fault): boolean => outcome === 'failed' && inMain
  const followsFromIt = ({ outcome, worker }: Fault): boolean =>
    AFTERMATH.includes(outcome) ||
    (outcome === 'wrong-result' && !seen.pressure.returnedBeforeError.has(worker)) ||
    (outcome === 'deadlocked' && awaitsPromise)
  const own = faults.filter((fault) => !followsFromIt(fault))
  if (first.source === 'call') return own.filter((fault) => !isThrown(fault))
  return own.map((fault) => (isThrown(fault) ? { ...fault, suspected: true } : fault))
}
