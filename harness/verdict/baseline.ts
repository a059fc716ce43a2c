// What a faulty serial baseline means for the trials that rely on it.

import type { Cell } from '../model/cell.js'
import { MODES } from '../model/modes.js'
import type { Stack } from '../model/stack.js'
import type { Fault, TrialResult } from '../model/trial.js'
import { isAllowed } from './expectation.js'
import { bySeverity } from './fault.js'
import { summaryOf } from './verdict.js'

export interface BaselineFindings {
  /** The baseline's runs that showed a fault. */
  faulty: { faults: Fault[]; stacks: Stack[]; stderr: string }[]
  /** Whether values should have been compared, and a fault left none to compare with. */
  lacksValues: boolean
}

/**
 * Adds the baseline's faults to a trial that has been judged on its own. Only the workload's expectation in `serial`
 * can allow them. The baseline ran once, so they count against the first trial alone, or against every trial if
 * they left no values to compare with.
 */
export function withBaseline(cell: Cell, result: TrialResult, { faulty, lacksValues }: BaselineFindings): TrialResult {
  if (result.outcome === 'skipped') return result
  const expected = cell.expectedSerially ?? (MODES[cell.mode].isBaseline ? cell.expected : { outcome: 'passed' })
  const isUncompared = lacksValues && !cell.compareIfPossible
  // Only this run can show that a misuse of Node-API needs no worker, since the cell of `serial` is not watched.
  // A check may have no cell of `serial` at all, and a crash that is known to need a worker is new if it needs none.
  const isTelling = ({ misuse, outcome }: Fault): boolean =>
    misuse !== undefined || (cell.compareIfPossible === true && outcome === 'crashed' && !MODES[cell.mode].isBaseline)
  const isNew = (fault: Fault): boolean =>
    result.ok || isTelling(fault) || !result.faults.some(({ outcome }) => outcome === fault.outcome)
  // `check` answers for each mode apart, and a process that lingers in `serial` may well end in this one.
  const isPassedOn = (fault: Fault): boolean =>
    !(cell.compareIfPossible && fault.outcome === 'lingered' && !lacksValues)
  const run = faulty
    .map((each) => ({
      ...each,
      faults: each.faults.filter((one) => !isAllowed(expected, one, each.stderr) && isNew(one) && isPassedOn(one)),
    }))
    .find(({ faults }) => faults.length > 0)
  if (run && (result.trial === 0 || isUncompared)) return withFaults(result, run)
  if (!isUncompared || !result.ok || result.outcome !== 'passed') return result
  const message =
    'Its values could not be compared, because the run on one thread has the fault that is expected in `serial`. To run it without comparing, set `compare: false`.'
  return { ...result, outcome: 'skipped', message }
}

function withFaults(result: TrialResult, run: BaselineFindings['faulty'][number]): TrialResult {
  const added = run.faults.map((fault) => ({
    ...fault,
    inBaseline: true,
    detail: fault.detail ?? (run.stderr || null),
  }))
  const isRepeat = ({ misuse }: Fault): boolean =>
    misuse !== undefined &&
    added.some((one) => one.misuse?.rule === misuse.rule && one.misuse.used.place === misuse.used.place)
  const faults = bySeverity([...result.faults.filter((fault) => !isRepeat(fault)), ...added])
  // A fault that the cell was expected to have is not why it fails.
  const decisive = (result.ok ? added[0] : faults[0]) as Fault
  const stacks = run.stacks.map((stack) => ({ ...stack, thread: `${stack.thread} of the run on one thread` }))
  return {
    ...result,
    ...summaryOf(decisive),
    ok: false,
    counts: true,
    faults,
    stacks: [...result.stacks, ...stacks],
  }
}
