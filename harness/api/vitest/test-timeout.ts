import type { Cell } from '../../model/cell.js'
import { mostTrials } from '../../record/trial-totals.js'

/** Time for what lies outside a trial's own timeout: preparing it, reading stacks and cleaning up. */
const OVERHEAD_MS = 30_000
/** The most runs that a serial baseline takes. Each may last the timeout once for every worker. */
const BASELINE_RUNS = 3
/** Node's timers fire at once beyond this. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1

/** Long enough that the cell's own timeout always comes first, since only that one can say what was stuck. */
export function testTimeoutOf(cell: Cell, durationMs: number | null): number {
  const processes = BASELINE_RUNS * cell.workers + mostTrials(cell) + (durationMs === null ? 0 : 1)
  return Math.min(MAX_TIMEOUT_MS, (durationMs ?? 0) + processes * (cell.limits.timeoutMs + OVERHEAD_MS))
}
