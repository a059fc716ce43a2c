// The verdict on a cell, as its run counts it.
import type { CellResult } from '../model/result.js'

/**
 * `reported` is an executor's result. `failedBefore` is what the run's own record makes of the cell, if a trial in it
 * was unexpected: an executor that started the cell afresh does not know of that trial.
 */
export function judgeCell(reported: CellResult, failedBefore: CellResult | null, noSkips: boolean): CellResult {
  if (reported.ok && failedBefore) return failedBefore
  if (reported.outcome !== 'skipped' || !noSkips || reported.excused) return reported
  return { ...reported, ok: false, trials: { ...reported.trials, unexpected: reported.trials.total } }
}
