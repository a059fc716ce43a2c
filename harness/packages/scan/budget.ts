// How a scan saves time: it runs the modes of `check`, with about a third of the trials and fewer workers.

import type { Cell } from '../../model/cell.js'
import { MODES } from '../../model/modes.js'
import type { SweepBudgets } from '../../model/sweep.js'
import { LOAD } from '../../model/target.js'
import { SLOW_CALLS } from '../check/savings.js'
import { NOTHING } from '../check/sweeps.js'

const SHARE = 1 / 3
const MOST_TRIALS = 3
/** Starting workers is most of a trial's cost, and two are enough to meet or to outlive each other. */
const WORKERS = 2

const SWEEP: SweepBudgets = {
  'call-in-flight': { terminations: 10, exits: 1, fatal: 1 },
  'stopped-while-loading': { terminations: 8, exits: 1, fatal: 1 },
}

/**
 * Leaves out cells that only load, where no answer needs them. A workload's cell in the same mode loads the package too.
 * A stop while loading is swept only under --strict, since nothing else fails on it.
 */
export function neededCells(cells: Cell[], strict: boolean): Cell[] {
  const hasCalls = cells.some(({ workload }) => workload.name !== LOAD)
  return cells.filter(({ mode, workload }) => {
    const { sweeps, isBaseline, pressure, uses } = MODES[mode]
    if (workload.name !== LOAD) return true
    if (pressure !== null) return false
    return sweeps ? strict : !hasCalls || isBaseline || uses.neededBy.length > 0
  })
}

/** Takes a cell with the trials of `check`. One fault decides its answer, so it stops there. */
export function withFewerTrials(cell: Cell, strict: boolean): Cell {
  // A narrow race needs all of these. Two threads did not meet in @node-rs/xxhash 1.3.0 once in 16 trials, and four did 6 times.
  if (MODES[cell.mode].pressure === 'tight-loop')
    return { ...cell, stopAfter: { unexpected: 1, hangs: 1, slowCalls: SLOW_CALLS } }
  const budgets = strict ? SWEEP : { ...SWEEP, 'stopped-while-loading': NOTHING }
  return {
    ...cell,
    repeat: cell.workload.name === LOAD ? 1 : Math.min(MOST_TRIALS, Math.ceil(cell.repeat * SHARE)),
    workers: Math.min(cell.workers, WORKERS),
    stopAfter: { unexpected: 1, hangs: 1 },
    ...(cell.sweep && { sweep: { ...cell.sweep, budgets } }),
  }
}
