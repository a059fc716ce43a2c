// Faults that are reported, but do not fail the run.
import type { Cell } from '../model/cell.js'
import { MODES } from '../model/modes.js'
import type { Fault, TrialResult } from '../model/trial.js'
import { bearingOn, isSuspicion } from './bearing.js'
import { isAllowed } from './expectation.js'

type Excusable = Pick<Cell, 'mode' | 'expected' | 'excuses'>

/** Makes a trial `ok` if each fault that it was not expected to have has an excuse. */
export function withExcuses(cell: Excusable, result: TrialResult): TrialResult {
  if (cell.excuses === undefined) return result
  // This keeps --no-skips from failing on the cell.
  if (result.outcome === 'skipped' && cell.excuses.everything) return { ...result, excused: cell.excuses.everything }
  const unexpected = result.faults.filter((fault) => !isAllowed(cell.expected, fault, result.stderr))
  const [first] = unexpected
  if (result.ok || first === undefined) return result
  const unexcused = unexpected.find((fault) => excuseFor(cell, fault) === undefined)
  if (unexcused === undefined) return { ...result, ok: true, mismatch: null, excused: excuseFor(cell, first) }
  if (unexcused === first) return result
  // A trial that fails presents the fault that it fails for.
  const { outcome, signal, exitCode, phase, worker, message } = unexcused
  return { ...result, outcome, signal, exitCode, phase, worker, message }
}

function excuseFor({ mode, excuses = {} }: Excusable, fault: Fault): string | undefined {
  if (fault.outcome === 'harness-error') return undefined
  if (fault.condition === 'stopped-while-loading' && excuses.whileLoading) return excuses.whileLoading
  const doubt = MODES[mode].sweeps ? excuses.afterStop : excuses.overlapValues
  if (doubt && isSuspicion(mode, fault)) return doubt
  if (excuses.outsideUses?.every((use) => ['hidden', 'none'].includes(bearingOn(use, mode, fault))))
    return `It does not show in ${excuses.outsideUses.join(' or ')}, given in --for.`
  return excuses.everything
}
