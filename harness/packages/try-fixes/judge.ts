// Whether one run with a fix did well, held against the runs without it.
import { ENDED_BY_PACKAGE } from '../../cell/command/fix.js'
import type { FixVerdict } from '../../model/fix-search.js'
import { counted } from '../../model/quantities.js'
import type { Fault, TrialResult } from '../../model/trial.js'
import type { RanTest } from '../../trial/command/tests.js'
import { isEnding, isFault, isHang, threadsOf } from '../../verdict/facts.js'
import { isSameFault, stablePart } from '../../verdict/signature.js'
import type { TestCounts } from './test-counts.js'

export interface CommandRun {
  trial: TrialResult
  tests: RanTest[]
  counts: TestCounts | null
}

export interface UnfixedRuns {
  /** Those of the fault to be fixed. */
  signatures: string[]
  /** The runs with nothing changed. */
  runs: CommandRun[]
  /** Clean runs with the project's own packages and Node. They tell what a run that crashed could not. */
  references: CommandRun[]
  /** How many tests a file skips whatever happens. */
  fixedSkips(file: string): number
}

export interface Objection {
  verdict: Exclude<FixVerdict, 'works' | 'hides' | 'too-few-runs'>
  detail: string | null
}

const faultIn = ({ trial }: CommandRun, signatures: string[]): Fault | undefined =>
  trial.faults.find((fault) => isFault(fault) && signatures.some((one) => isSameFault(one, fault.signature)))

export const showsFault = (run: CommandRun, signatures: string[]): boolean => faultIn(run, signatures) !== undefined

/** Null if nothing speaks against the run. `swaps` is set if it had another copy of a package, or another Node. */
export function objectionTo(run: CommandRun, baseline: UnfixedRuns, swaps: boolean): Objection | null {
  const { trial } = run
  if (trial.outcome !== 'passed' && !isFault(trial)) return { verdict: 'not-tried', detail: trial.message }
  if (showsFault(run, baseline.signatures)) return { verdict: 'same-fault', detail: null }
  const other = trial.faults.find((fault) => fault.outcome !== 'exited' && !struckBeside(fault, baseline))
  if (other) return { verdict: 'other-fault', detail: other.message }
  if (swaps && trial.exitCode === ENDED_BY_PACKAGE)
    return { verdict: 'fewer-tests', detail: 'The package called process.exit()' }
  if (!failsAsBefore(run, baseline)) return { verdict: 'command-fails', detail: trial.message }
  const missing = missingTests(run, baseline, swaps)
  if (missing) return { verdict: 'fewer-tests', detail: missing }
  const refused = newLoadError(run, baseline)
  return refused ? { verdict: 'other-fault', detail: `A binary no longer loads: ${refused.split('\n')[0]}` } : null
}

/** A second bug may stay, if it was seen in one run with this one. Any other could end a run before this one strikes. */
function struckBeside({ signature }: Fault, { runs, signatures }: UnfixedRuns): boolean {
  if (signatures.map(stablePart).includes(stablePart(signature))) return false
  return runs.some((run) => showsFault(run, signatures) && showsFault(run, [signature]))
}

/** True if it passes, or if all that still fails did so before, for reasons of its own. */
function failsAsBefore({ trial, counts }: CommandRun, { runs, signatures }: UnfixedRuns): boolean {
  if (trial.outcome === 'passed') return true
  return runs.some((earlier) => {
    const before = earlier.counts
    const fault = faultIn(earlier, signatures)
    // An exit code alone does not show that the run got as far as the fault.
    if (!counts || !before) return false
    const isNoWorse = counts.failed <= before.failed && counts.failures.every((name) => before.failures.includes(name))
    const hadFinished = !fault || isEnding(fault) || isHang(fault)
    if (trial.outcome === 'exited' && counts.failed === 0 && (fault || earlier.trial.outcome === 'passed')) return false
    return isNoWorse && (hadFinished ? counts.passed >= before.passed : counts.passed > before.passed)
  })
}

function missingTests(run: CommandRun, baseline: UnfixedRuns, swaps: boolean): string | null {
  const { runs, references, signatures, fixedSkips } = baseline
  const earlier = [...runs, ...references]
  const files = new Set(earlier.flatMap(({ tests }) => tests.map(({ file }) => file)))
  if (run.tests.length < files.size) return `${run.tests.length} of ${counted(files.size, 'test file')} ran`

  const known = earlier.flatMap(({ counts }) => counts ?? [])
  const { counts } = run
  if (counts === null) return known.length > 0 ? 'It printed no count of tests' : shorterOutput(run, baseline)
  const ran = ({ passed, failed }: TestCounts): number => passed + failed
  const most = Math.max(1, ...known.map(ran))
  if (ran(counts) < most) return `${counted(ran(counts), 'test')} ran${most > 1 ? `, and ${most} before` : ''}`
  if (!swaps) return null

  // A runner does not count the tests of a file that crashed, and may not live to count any.
  const whole = earlier.filter((one) => !showsFault(one, signatures)).flatMap((one) => one.counts ?? [])
  const fixed = run.tests.reduce((sum, { file }) => sum + fixedSkips(file), 0)
  const allowed = Math.max(whole.length > 0 ? 0 : fixed, ...known.map(({ skipped }) => skipped))
  if (counts.skipped <= allowed) return null
  const before = whole.length > 0 ? `and ${allowed} before` : 'and no earlier run shows that they were before'
  return `It skipped ${counted(counts.skipped, 'test')}, ${before}`
}

/** A script that counts no tests must at least get as far as it did. One that failed by itself printed its error too. */
function shorterOutput(run: CommandRun, { runs, references, signatures }: UnfixedRuns): string | null {
  const lines = ({ trial }: CommandRun): number => trial.stdout.split('\n').filter(Boolean).length
  const clean = [...runs, ...references].filter(({ trial }) => trial.outcome === 'passed')
  const cut = runs.filter((one) => showsFault(one, signatures) && one.trial.outcome === 'crashed')
  const earlier = clean.length > 0 ? clean : cut
  const fewest = earlier.length > 0 ? Math.min(...earlier.map(lines)) : 0
  return lines(run) < fewest ? `It printed ${counted(lines(run), 'line')}, and ${fewest} before` : null
}

/** A package may swallow the error, and go on without the code that was at fault. */
function newLoadError(run: CommandRun, { runs }: UnfixedRuns): string | undefined {
  const loaded = new Set(runs.flatMap(({ trial }) => threadsOf(trial).flatMap(({ binaries }) => binaries)))
  const threads = threadsOf(run.trial)
  const isLost = (file: string): boolean => loaded.has(file) && !threads.some(({ binaries }) => binaries.includes(file))
  return threads.flatMap(({ loadErrors }) => loadErrors).find(({ file }) => isLost(file))?.message
}
