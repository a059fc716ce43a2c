// Contrasts: how trials of a failing cell end with one thing changed. The run's own cells answer where they can.
import type { Cell } from '../model/cell.js'
import type { Change } from '../model/finding.js'
import { MODES } from '../model/modes.js'
import { counted } from '../model/quantities.js'
import type { CellResult } from '../model/result.js'
import type { TrialResult } from '../model/trial.js'
import { type FaultLog, type Occurrence, trialCount } from '../record/fault-log.js'
import { type Facts, factsIn, isFault } from '../verdict/facts.js'
import { type ExtraTrialRunner, repeatUntil } from './extra-trials.js'
import { FEWEST_TRIALS, lowestRate, MOST_TRIALS, trialsToTell } from './rates.js'

/** What a command allows beyond the trials of its cells. */
export interface Budget {
  runner: ExtraTrialRunner
  /** The changes that may be run. By default, all. */
  changes?: Change[]
  /** A workload that only loads the package, for `main-loads-first`. */
  loadFile?: string
  say?(progress: string): void
}

export interface Contrast {
  trials: number
  /** Null if every trial passed. Otherwise the same fault if it came again, or else another. */
  fault: Facts | null
  faults: Facts[]
  /** Whether there were enough trials to tell a change that ends the fault from luck. */
  conclusive: boolean
}

/** Gives undefined if the changed cell was not run, or if the fault is so rare that clean trials say nothing. */
export type Experiment = (occurrence: Occurrence, change: Change, mayRun?: boolean) => Promise<Contrast | undefined>

interface ContrastChange {
  words: string
  apply(cell: Cell, loadFile: string | undefined): Partial<Cell>
  /** A change that is to bring something on, and not to end a fault, does so almost every time. It gets this many trials. */
  trials?: number
}

const callsInTightLoop = ({ mode }: Cell): boolean => MODES[mode].pressure === 'tight-loop'

const CHANGES: Record<Change, ContrastChange> = {
  'one-worker': {
    words: 'with one worker',
    apply: (cell) => ({ mode: callsInTightLoop(cell) ? cell.mode : 'threads', workers: 1 }),
  },
  uninterrupted: { words: 'with workers that finish', apply: () => ({ mode: 'threads' }) },
  'one-evaluation': { words: 'with one evaluation', apply: () => ({ mode: 'serial' }) },
  'one-realm': { words: 'without a new vm context', apply: () => ({ mode: 'reevaluate' }) },
  'main-loads-first': {
    words: 'with the main thread loading first',
    apply: (_, file = '') => ({ mainLoadsFirst: file }),
  },
  // No mode hammers in child processes. Each of them would be a process in which one thread calls.
  processes: {
    words: 'in child processes',
    apply: (cell) => (callsInTightLoop(cell) ? { workers: 1 } : { mode: 'fork' }),
  },
  'one-at-a-time': { words: 'with one call at a time', apply: () => ({ mode: 'serial' }) },
  collections: { words: 'with forced collections', apply: () => ({ mode: 'collect' }), trials: 2 },
  rules: {
    words: "with Node-API's rules checked",
    apply: ({ instruments = [] }) => ({ instruments: [...new Set([...instruments, 'napi' as const])] }),
    trials: 2,
  },
}

interface Tally {
  /** Those that counted. */
  trials: number
  faults: Facts[]
}

const keyOf = ({ backend, runtime, workload, mode, workers, mainLoadsFirst, instruments = [], sweep }: Cell): string =>
  JSON.stringify([backend.name, runtime.path, workload.name, mode, workers, mainLoadsFirst, instruments, sweep?.only])

const waited = ({ outcome }: { outcome: string }): boolean => outcome === 'timed-out' || outcome === 'lingered'

export function createExperiments(cells: Cell[], results: CellResult[], log: FaultLog, budget?: Budget): Experiment {
  const byId = new Map(results.map((result) => [result.id, result]))
  const tallies = new Map<string, Tally>()
  for (const cell of cells) {
    const own = log.of(cell.id).filter(({ facts }) => !facts.fault.inBaseline)
    const trials = (byId.get(cell.id)?.trials.outcomes.passed ?? 0) + trialCount(own)
    tallies.set(keyOf(cell), { trials, faults: own.map(({ facts }) => facts) })
  }
  const rates = new Map<string, [faults: number, trials: number]>()

  async function run(cell: Cell, from: number, most: number, isLast: (trial: TrialResult) => boolean) {
    const { runner } = budget as Budget
    const attempt = (index: number) => runner.run(cell, from + index)
    const all = await repeatUntil({ most, jobs: runner.jobs }, attempt, (trials) => trials.some(isLast))
    return all.filter((trial) => trial.counts && (trial.outcome === 'passed' || isFault(trial)))
  }

  /** How often the fault strikes. A cell with too few trials is run again first, unless its trials hang. */
  async function measure(
    cell: Cell,
    { facts: { fault, stop } }: Occurrence,
    mayRun: boolean,
  ): Promise<[number, number]> {
    const key = `${cell.id} ${fault.signature}`
    const same = log.of(cell.id).filter(({ facts }) => facts.fault.signature === fault.signature)
    const seen: [number, number] =
      rates.get(key) ?? (stop ? [1, 1] : [trialCount(same), byId.get(cell.id)?.trials.total ?? 0])
    if (rates.has(key) || !mayRun || waited(fault) || trialsToTell(lowestRate(...seen)) !== null) return seen
    const more = await run(cell, seen[1], FEWEST_TRIALS - seen[1], waited)
    const again = more.filter(({ faults }) => faults.some(({ signature }) => signature === fault.signature))
    rates.set(key, [seen[0] + again.length, seen[1] + more.length])
    return rates.get(key) as [number, number]
  }

  return async (occurrence, change, wantsRun = true) => {
    const { facts, cell: planned } = occurrence
    // The changes are made to modes, and a command has none.
    if (planned.command) return undefined
    const { words, apply, trials: fixed } = CHANGES[change]
    const mayRun = wantsRun && budget !== undefined && (budget.changes?.includes(change) ?? true)
    const cell = facts.stop ? { ...planned, sweep: { only: [facts.stop.stops] } } : planned
    const varied: Cell = { ...cell, plan: null, ...apply(cell, budget?.loadFile) }
    const changed = MODES[varied.mode].sweeps ? varied : { ...varied, sweep: undefined }
    const tally = tallies.get(keyOf(changed)) ?? { trials: 0, faults: [] }
    tallies.set(keyOf(changed), tally)
    const answer = (conclusive: boolean): Contrast => {
      const same = tally.faults.find(({ fault }) => fault.signature === facts.fault.signature)
      return { ...tally, fault: same ?? tally.faults[0] ?? null, conclusive }
    }
    if (tally.faults.length > 0) return answer(true)

    const [faults, total] = fixed ? [0, 0] : await measure(cell, occurrence, mayRun)
    const needed = fixed ?? trialsToTell(lowestRate(faults, total))
    if (!mayRun) return tally.trials > 0 ? answer(tally.trials >= (needed ?? Infinity)) : undefined
    // If proof would take too long, a shorter run can still refute the change, or support a suspicion.
    // So it can for any fault of a tight loop, where a rare one most often means a race.
    const wanted = needed ?? trialsToTell(faults / total) ?? (callsInTightLoop(cell) ? MOST_TRIALS : null)
    if (wanted === null) return undefined
    const most = wanted - tally.trials
    if (most > 0) budget.say?.(`  Trying it ${words}, for up to ${counted(most, 'trial')}`)
    const trials = await run(changed, tally.trials, most, isFault)
    tally.trials += trials.length
    tally.faults.push(...trials.flatMap((trial) => factsIn(trial, changed.mode)))
    if (tally.faults.length > 0) return answer(true)
    return tally.trials >= wanted ? answer(needed !== null) : undefined
  }
}
