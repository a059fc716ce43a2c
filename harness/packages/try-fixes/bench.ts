// Runs the failing command again, as it is or with a fix, each time in a throwaway view of the project.
import { readFileSync } from 'node:fs'
import { FIX_VARIABLE, type FixSetup } from '../../cell/command/fix.js'
import { repeatUntil } from '../../diagnose/extra-trials.js'
import { trialsToClear, trialsToMeet } from '../../diagnose/rates.js'
import { orElse } from '../../host/or-else.js'
import { distFile } from '../../host/paths.js'
import { type Cell, type CellCommand, NO_TIMEOUT, type Runtime } from '../../model/cell.js'
import { HarnessError, UsageError } from '../../model/errors.js'
import type { Finding, Fix } from '../../model/finding.js'
import { attemptText, type FixAttempt, type Rate } from '../../model/fix-search.js'
import { counted, duration } from '../../model/quantities.js'
import { preloadOf } from '../../trial/instruments/additions.js'
import type { TrialRunner } from '../../trial/runner.js'
import type { Edit } from '../../trial/view/edits.js'
import { isHang } from '../../verdict/facts.js'
import { type CommandRun, type Objection, objectionTo, showsFault, type UnfixedRuns } from './judge.js'
import { countTests, fixedSkipsIn } from './test-counts.js'

/** The rate is measured until the fault has struck this often. Each hang costs a whole timeout. */
const MEASURE = { faults: 5, hangs: 3, runs: 200, shareOfBudget: 1 / 3 }
/** A first look may miss the fault this often. It only steers a search, and proves nothing. */
const GLANCE_RISK = 0.1

export interface FixSession {
  runner: TrialRunner
  /** Aborts at the end of the budget, or when the user interrupts. */
  signal: AbortSignal
  budgetMs: number
  jobs: number
  allowScripts: boolean
  say(line: string): void
}

/** What a run does differently. */
export interface Variation {
  argv?: string[]
  env?: Record<string, string>
  edits?: Edit[]
  runtime?: Runtime
  setup?: FixSetup
}

/** A fix as it is printed, and as it is applied. */
export interface Candidate {
  title: string
  fix: Omit<Fix, 'tried' | 'confirmed'>
  variation: Variation
  /** Set for an older version. It leaves the fault in the newest, so the maintainer must still hear of it. */
  goesBack?: boolean
  /** The finding's own advice that it tests, if that is worded otherwise. */
  answers?: Fix
  /** Why a run tells nothing of the fix, if it does not. */
  whyVoid?(run: CommandRun, didWell: boolean): string | null
}

/** A candidate, and its runs so far. */
export interface TriedCandidate extends Candidate {
  runs: CommandRun[]
  failed: number
  objection: Objection | null
}

export class Bench {
  readonly session: FixSession
  readonly finding: Finding
  readonly cell: Cell
  readonly argv: string[]
  /** Where the command runs. */
  readonly folder: string
  readonly baseline: UnfixedRuns
  readonly attempts: TriedCandidate[] = []
  #trials = 0

  constructor(session: FixSession, finding: Finding, cell: Cell) {
    this.session = session
    this.finding = finding
    this.cell = cell
    this.argv = (cell.command as CellCommand).argv
    this.folder = cell.workload.file
    const fixedSkips = (file: string): number => fixedSkipsIn(orElse('', () => readFileSync(file, 'utf8')))
    this.baseline = { signatures: [finding.signature, ...finding.symptoms], runs: [], references: [], fixedSkips }
  }

  get rate(): Rate {
    const { runs, signatures } = this.baseline
    return { failed: runs.filter((run) => showsFault(run, signatures)).length, of: runs.length }
  }

  /** The clean runs that rule out luck. */
  get needed(): number {
    return trialsToClear(this.rate.failed, this.rate.of)
  }

  /** The runs in which a fault that is still there will most likely show. */
  get glance(): number {
    const { failed, of } = this.rate
    return Math.min(this.needed, Math.max(1, trialsToMeet(failed / of, GLANCE_RISK)))
  }

  /** It may strike far from its cause, as damaged memory does. Then any change can move it out of sight. */
  get mayMove(): boolean {
    const { runs, signatures } = this.baseline
    const crashesElsewhere = runs.some((run) => run.trial.outcome === 'crashed' && !showsFault(run, signatures))
    return this.finding.outcome === 'crashed' && (this.finding.culprit === null || crashesElsewhere)
  }

  /** Those that end the fault, and do not only hide it. */
  get cures(): TriedCandidate[] {
    return this.attempts.filter((attempt) => this.outcomeOf(attempt).verdict === 'works')
  }

  /** Finds how often the fault strikes. The user's own run does not count, since it was chosen for having failed. */
  async measure(): Promise<void> {
    const { jobs, budgetMs } = this.session
    const { runs } = this.baseline
    const wanted = isHang(this.finding.example) ? MEASURE.hangs : MEASURE.faults
    const until = performance.now() + budgetMs * MEASURE.shareOfBudget
    const cannotRun = ({ trial }: CommandRun): boolean =>
      trial.outcome === 'harness-error' || trial.outcome === 'skipped'
    await repeatUntil(
      { most: MEASURE.runs, jobs },
      async () => runs.push(await this.run({})),
      () => this.rate.failed >= wanted || (this.rate.failed > 0 && performance.now() > until) || runs.some(cannotRun),
    )
  }

  /** Runs a candidate until something speaks against it, or it has had so many runs. True if they all did well. */
  async attempt(candidate: Candidate, runs: number = this.needed): Promise<boolean> {
    const attempt = this.#attemptOf(candidate)
    const swaps = ['upgrade', 'install', 'runtime'].includes(candidate.fix.kind)
    const once = async (): Promise<void> => {
      const run = await this.run(candidate.variation)
      const objection = objectionTo(run, this.baseline, swaps)
      const why = candidate.whyVoid?.(run, objection === null) ?? this.#ownTimeout(run)
      attempt.runs.push(run)
      if (objection) attempt.failed++
      attempt.objection ??= why ? { verdict: 'not-tried', detail: why } : objection
    }
    const most = runs - attempt.runs.length
    await repeatUntil({ most, jobs: this.session.jobs }, once, () => attempt.objection !== null)
    const isClean = attempt.objection === null
    if (isClean && !swaps) this.baseline.references.push(...attempt.runs)
    const outcome = this.outcomeOf(attempt)
    const isGlance = outcome.verdict === 'too-few-runs'
    if (most > 0)
      this.session.say(`  ${isGlance ? `${outcome.title}: passed ${counted(runs, 'run')}` : attemptText(outcome)}`)
    return isClean
  }

  /** Notes a fix that cannot be tried, and why. */
  skip(kind: Fix['kind'], title: string, why: string): void {
    const attempt = this.#attemptOf({ title, fix: { kind, text: title }, variation: {} })
    attempt.objection = { verdict: 'not-tried', detail: why }
    this.session.say(`  ${attemptText(this.outcomeOf(attempt))}`)
  }

  outcomeOf({ title, fix, runs, failed, objection }: TriedCandidate): FixAttempt {
    const clean = runs.length < this.needed ? 'too-few-runs' : fix.hides ? 'hides' : 'works'
    const tried = objection?.verdict === 'not-tried' ? { failed: 0, of: 0 } : { failed, of: runs.length }
    return { kind: fix.kind, title, verdict: objection?.verdict ?? clean, tried, detail: objection?.detail ?? null }
  }

  /** Rejects once the session's signal has aborted. */
  async run({ argv = this.argv, env, edits = [], runtime, setup }: Variation): Promise<CommandRun> {
    const { cell, session } = this
    const variables = { ...cell.backend.env, ...env }
    if (setup) {
      const options = [preloadOf(distFile('cell/fix-preload.cjs')).value, env?.NODE_OPTIONS ?? process.env.NODE_OPTIONS]
      Object.assign(variables, { NODE_OPTIONS: options.join(' ').trim(), [FIX_VARIABLE]: JSON.stringify(setup) })
    }
    const varied: Cell = {
      ...cell,
      command: { ...cell.command, argv, attached: false, ...(runtime && { usesOwnNode: false }) },
      runtime: runtime ?? cell.runtime,
      backend: { ...cell.backend, env: variables },
      limits: { ...cell.limits, timeoutMs: this.#timeoutMs, coreDumps: false },
    }
    const ran: CommandRun['tests'] = []
    const options = { signal: session.signal, edits, onTests: (tests: CommandRun['tests']) => void ran.push(...tests) }
    const trial = await session.runner.run(varied, ++this.#trials, options)
    session.signal.throwIfAborted()
    return { trial, tests: ran, counts: countTests(`${trial.stdout}\n${trial.stderr}`) }
  }

  #attemptOf(candidate: Candidate): TriedCandidate {
    const known = this.attempts.find(({ title }) => title === candidate.title)
    if (known) return known
    this.attempts.push({ ...candidate, runs: [], failed: 0, objection: null })
    return this.attempts.at(-1) as TriedCandidate
  }

  /** Without the user's timeout, a fix that hangs must still leave time for the others. */
  get #timeoutMs(): number {
    const { timeoutMs } = this.cell.limits
    const { runs, references } = this.baseline
    if (timeoutMs !== NO_TIMEOUT || runs.length === 0) return timeoutMs
    const longest = Math.max(...[...runs, ...references].map(({ trial }) => trial.durationMs))
    return Math.round(Math.max(5 * longest, this.session.budgetMs / 5))
  }

  #ownTimeout({ trial }: CommandRun): string | null {
    const isOurs =
      trial.outcome === 'timed-out' && this.cell.limits.timeoutMs === NO_TIMEOUT && trial.durationMs >= this.#timeoutMs
    return isOurs ? `It had not ended after ${duration(trial.durationMs)}. To wait longer, give --timeout` : null
  }
}

/** Prepares a fix. If a registry refuses or fails, the fix is noted as not tried, and the others go on. */
export async function orSkipped<T>(
  bench: Bench,
  kind: Fix['kind'],
  title: string,
  prepare: () => Promise<T>,
): Promise<T | null> {
  try {
    return await prepare()
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof HarnessError)) throw error
    const [first = '', npm = ''] = error.message.split('\n')
    bench.skip(kind, title, `${first} ${npm.replace('│', '').trim()}`.trim())
    return null
  }
}
