import type { Cell } from '../../model/cell.js'
import { mostTrials } from '../../record/trial-totals.js'
import { predecessorsOf } from '../../run/cell-order.js'
import { checkCells } from '../../run/open-run.js'

/** Time for what lies outside a trial's own timeout: preparing it, reading stacks and cleaning up. */
const OVERHEAD_MS = 30_000
/** At most, each with the timeout once for every worker. */
const BASELINE_RUNS = 3
/** Node's timers fire at once beyond this. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1

/** Long enough that the cell's own timeout always comes first, since only that one can say what was stuck. */
export function testTimeoutOf(cell: Cell, durationMs: number | null): number {
  const processes = BASELINE_RUNS * cell.workers + mostTrials(cell) + (durationMs === null ? 0 : 1)
  return Math.min(MAX_TIMEOUT_MS, (durationMs ?? 0) + processes * (cell.limits.timeoutMs + OVERHEAD_MS))
}

/** The cells in their order, except that each follows those that it comes after. Refuses a cycle. */
export function inRunningOrder(cells: Cell[]): Cell[] {
  checkCells(cells, null)
  const predecessors = predecessorsOf(cells)
  const ordered = new Set<Cell>()
  const add = (cell: Cell): void => {
    if (ordered.has(cell)) return
    predecessors.get(cell)?.forEach(add)
    ordered.add(cell)
  }
  cells.forEach(add)
  return [...ordered]
}
