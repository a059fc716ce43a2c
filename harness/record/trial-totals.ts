import type { Cell } from '../model/cell.js'
import { sum } from '../model/collections.js'
import { CONDITIONS, type Condition, conditionOf } from '../model/condition.js'
import { MODES } from '../model/modes.js'
import { distinctNotices, type Notice, noticesOf, noticeText, withNotices } from '../model/notices.js'
import type { Outcome } from '../model/outcome.js'
import type { CellResult } from '../model/result.js'
import type { Artifact, TrialResult } from '../model/trial.js'
import { cellFault } from '../verdict/fault.js'
import { artifactFolder } from './layout.js'
import { MetricSeries } from './metrics.js'

/** A cell may have this many trials that do not count, and ten more for each one that does. */
const SPARE_TRIALS = 10
const MAX_FAILED_TRIALS = 100
const MAX_NOTICES = 20

/** The most trials that a cell can take to have its `repeat`. */
export function mostTrials({ mode, repeat }: Cell): number {
  return MODES[mode].interrupts ? repeat * (SPARE_TRIALS + 1) : repeat
}

/** Sums up a cell's trials as they end, in any order. It keeps one of them whole, so its size hardly grows. */
export class TrialTotals {
  /** The numbers of the first unexpected trials. */
  readonly failedTrials: number[] = []
  readonly #cell: Cell
  readonly #outcomes: Partial<Record<Outcome, number>> = {}
  readonly #conditions: Partial<Record<Condition, number>> = {}
  readonly #metrics = new Map<string, MetricSeries>()
  readonly #artifacts: { trial: number; files: Artifact[] }[] = []
  readonly #notices = new Map<string, Notice>()
  /** Trial numbers seen: all below `#seenBelow`, and these. */
  readonly #seen = new Set<number>()
  #seenBelow = 0
  /** Trials that say nothing about the workload, kept apart so that a resumed run can try them again. */
  #unrun: TrialResult[] = []
  #shown: TrialResult | null = null
  #counted = 0
  #uncounted = 0
  #unexpected = 0
  #betweenCalls = 0
  #passedWithSlowCalls = 0
  #durationMs = 0

  constructor(cell: Cell) {
    this.#cell = cell
  }

  get counted(): number {
    return this.#counted
  }

  get ok(): boolean {
    return this.#unexpected === 0 && this.#unrun.every((trial) => trial.ok)
  }

  /** Whether more trials would tell nothing: the cell cannot run, its trials do not count, or it clearly fails. */
  get needsNoMoreTrials(): boolean {
    return this.#unrun.length > 0 || this.#uncounted >= SPARE_TRIALS * (this.#counted + 1) || this.#stopsEarly
  }

  get #stopsEarly(): boolean {
    const { stopAfter } = this.#cell
    const hangs = (this.#outcomes['timed-out'] ?? 0) + (this.#outcomes.lingered ?? 0)
    if (stopAfter === undefined) return false
    if (this.#durationMs >= (stopAfter.ms ?? Infinity)) return true
    const areCallsSlow = this.#passedWithSlowCalls >= Math.max(this.#counted, stopAfter.slowCalls?.trials ?? Infinity)
    return this.#unexpected >= stopAfter.unexpected || hangs >= stopAfter.hangs || areCallsSlow
  }

  has(trial: number): boolean {
    return trial < this.#seenBelow || this.#seen.has(trial) || this.#unrun.some((other) => other.trial === trial)
  }

  /** A trial number that it has had before is ignored. */
  add(trial: TrialResult): void {
    if (this.has(trial.trial)) return
    this.#durationMs += trial.durationMs
    if (trial.outcome === 'harness-error' || trial.outcome === 'skipped') {
      this.#unrun.push(trial)
      return
    }
    this.#seen.add(trial.trial)
    while (this.#seen.delete(this.#seenBelow)) this.#seenBelow++
    if (trial.artifacts.length > 0) {
      const folder = artifactFolder(this.#cell.id, trial.trial)
      const files = trial.artifacts.map((file) => ({ ...file, path: `${folder}/${file.path}` }))
      this.#artifacts.push({ trial: trial.trial, files })
    }
    if (trial.counts) this.#count(trial)
    else this.#uncounted++
  }

  /** Forgets skips and the harness's own errors. */
  reopen(): void {
    this.#unrun = []
  }

  result(): CellResult {
    const cell = this.#cell
    const errors = this.#unrun.filter((trial) => !trial.ok)
    const candidates = [...(this.#shown ? [this.#shown] : []), ...this.#unrun]
    const shown = candidates.sort(byInterest)[0] ?? unrunTrial(0, 'skipped', this.#whyNoneCounted())
    const { counts: _counts, betweenCalls: _betweenCalls, ...details } = shown
    const outcomes = { ...this.#outcomes }
    for (const { outcome } of errors) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1
    if (shown.outcome === 'skipped' && shown.ok) outcomes.skipped = 1
    const total = sum(Object.values(outcomes))
    const clean = outcomes.passed === total
    const tested = total - this.#betweenCalls
    const short = this.#counted > 0 && this.#counted < cell.repeat && !this.#stopsEarly
    const notices: Notice[] = [
      ...distinctNotices([...noticesOf(shown), ...this.#notices.values()]),
      ...(clean && tested === 0 ? [{ code: 'no-call-met', data: null } as const] : []),
      ...(short ? [`Only ${this.#counted} of the ${cell.repeat} trials asked for ran and counted.`] : []),
    ]
    return {
      id: cell.id,
      backend: cell.backend.name,
      mode: cell.mode,
      workload: cell.workload.name,
      runtime: cell.runtime.label,
      expected: cell.expected,
      plan: cell.plan,
      ...details,
      trials: {
        total,
        unexpected: this.#unexpected + errors.length,
        outcomes,
        // The rate at which this many passes in a row have a chance of 5%.
        bound: clean && tested > 0 && !shown.sweep ? 1 - 0.05 ** (1 / tested) : null,
        ...(this.#betweenCalls > 0 && { betweenCalls: this.#betweenCalls }),
        ...(Object.keys(this.#conditions).length > 0 && { conditions: { ...this.#conditions } }),
      },
      totalDurationMs: this.#durationMs,
      metrics: Object.fromEntries([...this.#metrics].map(([name, series]) => [name, series.summary()])),
      artifacts: this.#artifacts.toSorted((a, b) => a.trial - b.trial).flatMap(({ files }) => files),
      ...withNotices({ notices: [] }, notices),
      cause: null,
      culprit: null,
      testFile: shown.testFile ?? null,
    }
  }

  #count(trial: TrialResult): void {
    this.#counted++
    if (trial.betweenCalls) this.#betweenCalls++
    const calls = sum(trial.metrics['hammer.calls'] ?? [])
    if (trial.outcome === 'passed' && calls > 0 && calls < (this.#cell.stopAfter?.slowCalls?.fewerThan ?? 0))
      this.#passedWithSlowCalls++
    const condition = conditionOf(trial.faults)
    if (condition !== null) this.#conditions[condition] = (this.#conditions[condition] ?? 0) + 1
    this.#outcomes[trial.outcome] = (this.#outcomes[trial.outcome] ?? 0) + 1
    if (!trial.ok && this.#unexpected++ < MAX_FAILED_TRIALS) this.failedTrials.push(trial.trial)
    if (!this.#shown || this.#tellsMore(trial, this.#shown)) this.#shown = trial
    for (const notice of noticesOf(trial))
      if (this.#notices.size < MAX_NOTICES) this.#notices.set(noticeText(notice), notice)
    for (const [name, values] of Object.entries(trial.metrics)) {
      if (values.length === 0) continue
      const series = this.#metrics.get(name) ?? new MetricSeries()
      this.#metrics.set(name, series)
      series.add(trial.trial, values)
    }
  }

  /** A command that only exits with an error has failed a test, and that must not hide a crash in a later trial. */
  #tellsMore(trial: TrialResult, shown: TrialResult): boolean {
    const [isPlain, wasPlain] = [trial, shown].map(({ outcome }) => outcome === 'exited')
    if (this.#cell.command && !trial.ok && !shown.ok && isPlain !== wasPlain) return wasPlain === true
    return byInterest(trial, shown) < 0
  }

  #whyNoneCounted(): string {
    return `None of ${this.#uncounted} trials interrupted a call, so "${this.#cell.mode}" tested nothing. Make each call last longer.`
  }
}

/** Unexpected trials come first, then faults, flaws, passes and skips; within each, the most easily met, then the earliest. */
function byInterest(a: TrialResult, b: TrialResult): number {
  const rank = ({ ok, outcome, flaw }: TrialResult): number => {
    if (!ok) return 0
    if (flaw && (outcome === 'passed' || outcome === 'skipped')) return 1.5
    return outcome === 'passed' ? 2 : outcome === 'skipped' ? 3 : 1
  }
  const rarity = ({ faults }: TrialResult): number => [null, ...CONDITIONS].indexOf(conditionOf(faults))
  return rank(a) - rank(b) || rarity(a) - rarity(b) || a.trial - b.trial
}

/** The result of a trial that never got to run the workload. */
export function unrunTrial(trial: number, outcome: 'skipped' | 'harness-error', message: string): TrialResult {
  const nowhere = { signal: null, exitCode: null, phase: null, worker: null, message }
  return {
    trial,
    ok: outcome === 'skipped',
    counts: true,
    outcome,
    ...nowhere,
    mismatch: null,
    layer: null,
    startedAt: new Date().toISOString(),
    durationMs: 0,
    compared: false,
    faults: outcome === 'skipped' ? [] : [cellFault(outcome, message)],
    workers: [],
    main: null,
    stacks: [],
    stdout: '',
    stderr: '',
    metrics: {},
    artifacts: [],
    keptFolder: null,
    notices: [],
  }
}

/** The result of a cell that never got to run. */
export function unrunCell(cell: Cell, outcome: 'skipped' | 'harness-error', message: string): CellResult {
  const totals = new TrialTotals(cell)
  totals.add(unrunTrial(0, outcome, message))
  return totals.result()
}
