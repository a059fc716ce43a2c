// What the modes that put pressure on a workload add to a trial's verdict.

import type { Limit } from '../cell/protocol.js'
import type { Cell } from '../model/cell.js'
import { MODES } from '../model/modes.js'
import { withNotices } from '../model/notices.js'
import type { Outcome } from '../model/outcome.js'
import type { Fault, TrialResult } from '../model/trial.js'
import type { BaselineFindings } from './baseline.js'
import { judgeGrowth } from './growth.js'
import type { Observations } from './observations.js'

const LIMITS: Record<Limit, string> = {
  'repeat-throws':
    'A call threw when it was made again with the same ctx, so its worker stopped early. For the full test, make calls repeatable.',
  'calls-pile-up':
    'The calls piled up memory, threads or descriptors, so the tight loop was ended early. Release what each call takes.',
  'work-not-held':
    'Async work was not held back until a collection had run, so quick work may have escaped it: Node-API cannot be watched here. See `isomatrix doctor`.',
  'not-collected':
    'Collections took too long, so the last iterations went without a collection in every worker. Raise --timeout, or lower --iterations.',
  'not-poisoned': 'Freed memory was not overwritten, so its use may go unseen: that needs glibc or macOS.',
}
const NO_OVERLAP = 'No calls overlapped: that takes a workload that returns a promise, and at least 2 iterations.'

/** The trial's faults, with those that the mode adds and without those that it excuses. */
export function withPressure(cell: Cell, seen: Observations, baseline: BaselineFindings, faults: Fault[]): Fault[] {
  if (MODES[cell.mode].pressure === 'overlap') return withOverlapErrors(cell, seen, baseline, faults)
  // A worker that failed may not have cleaned up.
  const isMeasured = MODES[cell.mode].pressure === 'turnover' && faults.length === 0
  return isMeasured ? judgeGrowth(cell, seen.pressure).faults : faults
}

/** Adds what the mode measured, and what it could not do. */
export function withPressureNotices(
  cell: Cell,
  seen: Observations,
  baseline: BaselineFindings,
  result: TrialResult,
): TrialResult {
  const { pressure } = MODES[cell.mode]
  const refusal = refusalOf(cell, seen, baseline)
  const ranThrough = result.outcome === 'passed' || result.outcome === 'leaked'
  const growth = pressure === 'turnover' && ranThrough ? judgeGrowth(cell, seen.pressure) : null
  const notices = [
    ...[...seen.pressure.limits].map((limit) => LIMITS[limit]),
    ...(pressure === 'overlap' && ranThrough && !seen.pressure.overlapped ? [NO_OVERLAP] : []),
    ...(refusal === null ? [] : [refusalNotice(refusal)]),
    ...(growth?.notices ?? []),
    ...(result.trial === 0 ? (growth?.figures ?? []) : []),
  ]
  return { ...withNotices(result, notices), metrics: { ...result.metrics, ...growth?.metrics } }
}

/** Paths and ports would make the same error a new notice in each trial. */
function refusalNotice(error: string): string {
  const general = error.replace(/[\\/]\S*[\\/]isomatrix-[^\s'"]+|\d{4,}/g, '…')
  return `Calls throw when they overlap (${general}). The package may refuse that, or the workload may share state between calls.`
}

// When calls overlap, an error may be no fault: a library may refuse such calls, and a workload may not be written for them.

/** What a thrown error leads to: it skips the workload's cleaning up, and leaves the other calls in any state. */
const AFTERMATH: Outcome[] = ['exited', 'lingered', 'leaked']

/**
 * The first error, if the overlap may be all that is wrong. That holds in `check`, whose workloads were not chosen for
 * this mode, provided that the serial baseline had no fault.
 */
function overlapError(cell: Cell, { pressure }: Observations, baseline: BaselineFindings) {
  return cell.compareIfPossible && pressure.overlapped && baseline.faulty.length === 0 ? pressure.firstError : null
}

/** The error with which overlapping calls were refused, if that is no fault. A caller must have been able to catch it. */
function refusalOf(cell: Cell, seen: Observations, baseline: BaselineFindings): string | null {
  const first = overlapError(cell, seen, baseline)
  return first?.source === 'call' ? (first.error.message.split('\n')[0] as string) : null
}

/**
 * Drops the errors of a refusal, and what follows from them. A crash, a hang in native code, or a wrong value from
 * before it remains. An uncaught error is no refusal.
 */
function withOverlapErrors(cell: Cell, seen: Observations, baseline: BaselineFindings, faults: Fault[]): Fault[] {
  const first = overlapError(cell, seen, baseline)
  if (first === null) return faults
  const isThrown = ({ outcome, inMain }: Fault): boolean => outcome === 'failed' && inMain
  const followsFromIt = ({ outcome, worker }: Fault): boolean =>
    AFTERMATH.includes(outcome) ||
    (outcome === 'wrong-result' && !seen.pressure.returnedBeforeError.has(worker)) ||
    (outcome === 'deadlocked' && seen.isMainIdle)
  const own = faults.filter((fault) => !followsFromIt(fault))
  return first.source === 'call' ? own.filter((fault) => !isThrown(fault)) : own
}
