import type { Cell } from '../model/cell.js'
import type { CellResult } from '../model/result.js'
import type { TrialResult } from '../model/trial.js'
import { type Change, type Contrast, isFault } from './causes/evidence.js'
import { type Lab, repeatUntil } from './lab.js'
import { faultCount } from './plan.js'

/** What each contrast run changes in a failing cell. */
const CHANGES: Record<Change, (cell: Cell, loadFile: string) => Partial<Cell>> = {
  'one-worker': () => ({ mode: 'threads', workers: 1 }),
  uninterrupted: () => ({ mode: 'threads' }),
  'one-evaluation': () => ({ mode: 'serial' }),
  'main-loads-first': (_, loadFile) => ({ preload: loadFile }),
  processes: () => ({ mode: 'fork' }),
}

const FEWEST_TRIALS = 5
const MOST_TRIALS = 30

export interface Failing {
  cell: Cell
  result: CellResult
}

export type Contraster = (failing: Failing, change: Change) => Promise<Contrast | undefined>

/** How many clean trials make it 95% sure that a change ended a fault with this rate. Null if that is too many. */
export function trialsToTell(rate: number): number | null {
  const needed = Math.ceil(Math.log(0.05) / Math.log(1 - rate))
  return needed > MOST_TRIALS ? null : Math.max(FEWEST_TRIALS, needed)
}

export function rateOf({ trials }: CellResult): number {
  return faultCount(trials.outcomes) / Math.max(1, trials.total)
}

/**
 * Runs a failing cell with one thing changed. Trials are shared with the grid and with earlier contrasts where the
 * cell is the same. Gives nothing where the changed cell cannot run, or the fault is too rare to be told from luck.
 */
export function createContraster(lab: Lab, loadFile: string, grid: Failing[]): Contraster {
  const keyOf = (cell: Cell) =>
    JSON.stringify([cell.runtime.path, cell.workload.name, cell.mode, cell.workers, cell.preload])
  const known = new Map<string, Contrast>(
    grid.map(({ cell, result }) => [
      keyOf(cell),
      { trials: result.trials.total, fault: isFault(result) ? result : null },
    ]),
  )
  return async ({ cell, result }, change) => {
    const changed: Cell = { ...cell, plan: null, ...CHANGES[change](cell, loadFile) }
    const before = known.get(keyOf(changed)) ?? { trials: 0, fault: null }
    if (before.fault !== null) return before
    const wanted = trialsToTell(rateOf(result))
    if (wanted === null) return undefined

    const attempt = (index: number) => lab.run(changed, before.trials + index)
    const trials = await repeatUntil({ most: wanted - before.trials, jobs: lab.jobs }, attempt, (all) =>
      all.some(isFault),
    )
    const after = { trials: before.trials + trials.filter(counts).length, fault: trials.find(isFault) ?? null }
    known.set(keyOf(changed), after)
    return after.fault !== null || after.trials >= wanted ? after : undefined
  }
}

function counts(trial: TrialResult): boolean {
  return trial.counts && (trial.outcome === 'passed' || isFault(trial))
}
