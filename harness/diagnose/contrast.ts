import type { Cell } from '../model/cell.js'
import { MODES } from '../model/modes.js'
import { counted } from '../model/quantities.js'
import type { CellResult } from '../model/result.js'
import type { TrialResult } from '../model/trial.js'
import { type Change, type Contrast, isFault, type Symptoms } from './evidence.js'
import { type ExtraTrialRunner, repeatUntil } from './extra-trials.js'
import { FEWEST_TRIALS, lowestRate, MOST_TRIALS, trialsToTell } from './rates.js'
import { stopOf } from './sweep.js'

/** What each contrast run changes in a failing cell. */
const CHANGES: Record<Change, (cell: Cell, loadFile: string) => Partial<Cell>> = {
  'one-worker': (cell) => ({ mode: callsInTightLoop(cell) ? cell.mode : 'threads', workers: 1 }),
  uninterrupted: () => ({ mode: 'threads' }),
  'one-evaluation': () => ({ mode: 'serial' }),
  'one-realm': () => ({ mode: 'reevaluate' }),
  'main-loads-first': (_, loadFile) => ({ mainLoadsFirst: loadFile }),
  // No mode hammers in child processes. Each of them would be a process in which one thread calls.
  processes: (cell) => (callsInTightLoop(cell) ? { workers: 1 } : { mode: 'fork' }),
  'one-at-a-time': () => ({ mode: 'serial' }),
  collections: () => ({ mode: 'collect' }),
}

const IN_WORDS: Record<Change, string> = {
  'one-worker': 'with one worker',
  uninterrupted: 'with workers that finish',
  'one-evaluation': 'with one evaluation',
  'one-realm': 'in one realm',
  'main-loads-first': 'with the main thread loading first',
  processes: 'in child processes',
  'one-at-a-time': 'with one call at a time',
  collections: 'with forced collections',
}

const callsInTightLoop = ({ mode }: Cell): boolean => MODES[mode].pressure === 'tight-loop'

/** A change that is to bring a fault on, and not to end it, does so almost every time. It gets a set number of trials. */
const PROVOKING: Partial<Record<Change, number>> = { collections: 2 }

export interface FinishedCell {
  cell: Cell
  result: CellResult
}

/** `trial` is the fault that the change is to end. The cell may have had others too. */
export type ContrastRunner = (
  finished: FinishedCell & { trial: Symptoms },
  change: Change,
) => Promise<Contrast | undefined>

/**
 * Runs a failing cell with one thing changed. If the grid or an earlier contrast has run the changed cell, those trials
 * are reused. Gives undefined if the changed cell cannot run, or if the fault is so rare that clean trials say nothing.
 */
export function createContrastRunner(
  runner: ExtraTrialRunner,
  loadFile: string,
  grid: FinishedCell[],
  say?: (progress: string) => void,
): ContrastRunner {
  const known = knownFrom(grid)
  const repeats = new Map<string, TrialResult[]>()

  /** Counts how often the fault strikes. A cell with too few trials is run again first, unless its trials hang. */
  const measure = async ({ cell, result }: FinishedCell, { outcome, sweep }: Symptoms) => {
    // A stop at a chosen site is not left to luck, so sweeping again would only repeat it.
    if (sweep?.faults.length) return { faults: FEWEST_TRIALS, total: FEWEST_TRIALS }
    const { total, outcomes } = result.trials
    const isSlow = Object.keys(outcomes).some((each) => waited({ outcome: each }))
    const faults = outcomes[outcome] ?? 0
    const most = isSlow || trialsToTell(lowestRate(faults, total)) !== null ? 0 : FEWEST_TRIALS - total
    if (most > 0 && !repeats.has(cell.id)) {
      const attempt = (index: number) => runner.run(cell, total + index)
      repeats.set(cell.id, await repeatUntil({ most, jobs: runner.jobs }, attempt, (all) => all.some(waited)))
    }
    const more = (repeats.get(cell.id) ?? []).filter(counts)
    return { faults: faults + more.filter((trial) => trial.outcome === outcome).length, total: total + more.length }
  }

  return async ({ cell, result, trial }, change) => {
    const stop = stopOf(trial)
    const narrowed = stop ? { ...cell, sweep: { only: [stop.stops] } } : cell
    const changed: Cell = { ...narrowed, plan: null, ...CHANGES[change](cell, loadFile) }
    const before = known.get(keyOf(changed)) ?? { trials: 0, fault: null }
    if (before.fault !== null) return { ...before, conclusive: true }
    const { faults, total } = PROVOKING[change] ? { faults: 0, total: 0 } : await measure({ cell, result }, trial)
    const needed = PROVOKING[change] ?? trialsToTell(lowestRate(faults, total))
    // If proof would take too long, a shorter run can still refute the change, or support a suspicion.
    // So it can for any fault of a tight loop, where a rare one most often means a race.
    const wanted = needed ?? trialsToTell(faults / total) ?? (callsInTightLoop(cell) ? MOST_TRIALS : null)
    if (wanted === null) return undefined

    const most = wanted - before.trials
    if (most > 0) say?.(`  Trying ${cell.id} ${IN_WORDS[change]}, for up to ${counted(most, 'trial')}`)
    const attempt = (index: number) => runner.run(changed, before.trials + index)
    const trials = await repeatUntil({ most, jobs: runner.jobs }, attempt, (all) => all.some(isFault))
    const after = { trials: before.trials + trials.filter(counts).length, fault: trials.find(isFault) ?? null }
    known.set(keyOf(changed), after)
    if (after.fault !== null) return { ...after, conclusive: true }
    return after.trials >= wanted ? { ...after, conclusive: needed !== null } : undefined
  }
}

/** Runs nothing, and answers only where the grid has the changed cell. Its few trials can refute a change, but not prove it. */
export function contrastsFromGrid(loadFile: string, grid: FinishedCell[]): ContrastRunner {
  const known = knownFrom(grid)
  return async ({ cell }, change) => {
    const seen = known.get(keyOf({ ...cell, ...CHANGES[change](cell, loadFile) }))
    return seen && (seen.fault !== null || seen.trials > 0) ? { ...seen, conclusive: seen.fault !== null } : undefined
  }
}

function keyOf({ runtime, workload, mode, workers, mainLoadsFirst, instruments }: Cell): string {
  return JSON.stringify([runtime.path, workload.name, mode, workers, mainLoadsFirst, instruments])
}

function knownFrom(grid: FinishedCell[]): Map<string, Omit<Contrast, 'conclusive'>> {
  return new Map(
    grid.map(({ cell, result }) => [
      keyOf(cell),
      { trials: result.trials.outcomes.passed ?? 0, fault: isFault(result) ? result : null },
    ]),
  )
}

function waited({ outcome }: { outcome: string }): boolean {
  return outcome === 'timed-out' || outcome === 'lingered'
}

function counts(trial: TrialResult): boolean {
  return trial.counts && (trial.outcome === 'passed' || isFault(trial))
}
