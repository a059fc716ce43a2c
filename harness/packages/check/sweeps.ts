// How `check` shares its time between `stop-sweep` and the modes that stop workers at random.
import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import type { Cell } from '../../model/cell.js'
import { MODES } from '../../model/modes.js'
import type { SweepBudget, SweepBudgets } from '../../model/sweep.js'
import { LOAD } from '../../model/target.js'

/** A fault in loading fails a check only with `--strict`, so the first one is enough. */
const BUDGETS: SweepBudgets = {
  'call-in-flight': { terminations: 30, exits: 2, fatal: 3 },
  'stopped-while-loading': { terminations: 8, exits: 1, fatal: 1 },
}
export const NOTHING: SweepBudget = { terminations: 0, exits: 0, fatal: 0 }

/**
 * A sweep has one worker at a time, and stops it only at Node-API's calls. This many random trials remain for the faults
 * that take several workers, or a stop elsewhere.
 */
const RANDOM_TRIALS = 6

interface Choices {
  /** The user named the modes. */
  modes: boolean
  /** The user said how many trials to run, or for how long. */
  trials: boolean
}

/** Gives the sweeps their budgets, and takes most trials from the random modes wherever the calls can be swept. */
export async function planSweeps(
  cells: Cell[],
  chosen: Choices,
  binariesOfLoad: string[],
  runner: ExtraTrialRunner,
): Promise<Cell[]> {
  const sweeps = cells.filter(({ mode, command }) => MODES[mode].sweeps && !command)
  const calling = sweeps.filter(({ workload }) => workload.name !== LOAD)
  const swept: Cell[] = []
  if (!chosen.trials && !chosen.modes) for (const cell of calling) if (await canSweep(cell, runner)) swept.push(cell)

  return cells.map((cell) => {
    if (sweeps.includes(cell)) {
      const leavesOutInitOf = calling.includes(cell) && calling.length < sweeps.length ? binariesOfLoad : []
      return { ...cell, sweep: { leavesOutInitOf, ...(!chosen.modes && { budgets: BUDGETS }) } }
    }
    const isReplaced = MODES[cell.mode].interrupts && swept.some((other) => sameSubject(cell, other))
    return isReplaced ? { ...cell, repeat: Math.min(cell.repeat, RANDOM_TRIALS) } : cell
  })
}

/** Finds a workload's sites without stopping at any. */
async function canSweep(cell: Cell, runner: ExtraTrialRunner): Promise<boolean> {
  const budgets = { 'call-in-flight': NOTHING, 'stopped-while-loading': NOTHING }
  const { sweep, faults } = await runner.run({ ...cell, sweep: { budgets } }, 0)
  return faults.length === 0 && sweep !== undefined && sweep.sites.inCalls > 0 && sweep.usingV8.length === 0
}

const sameSubject = (a: Cell, b: Cell): boolean =>
  a.workload.name === b.workload.name && a.runtime.path === b.runtime.path && a.backend.name === b.backend.name
