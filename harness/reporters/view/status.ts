import type { Example, Standing } from '../../model/finding.js'
import type { Expectation, Outcome } from '../../model/outcome.js'
import { counted, percentAtMost } from '../../model/quantities.js'
import type { CellResult, TrialCounts } from '../../model/result.js'
import { coverageText } from '../../model/sweep.js'

/** Each has its own mark, so that no report depends on colour. */
export const STATUSES = {
  failed: { mark: '✗', label: 'unexpected' },
  unfinished: { mark: '?', label: 'unfinished' },
  passed: { mark: '✓', label: 'passed' },
  expected: { mark: '◆', label: 'faulted as expected' },
  excused: { mark: '!', label: 'faulted without failing the run' },
  skipped: { mark: '-', label: 'skipped' },
} as const

export type Status = keyof typeof STATUSES

export const marked = (status: Status, text: string = STATUSES[status].label): string =>
  `${STATUSES[status].mark} ${text}`

export function statusOf(cell: CellResult | null): Status {
  if (cell === null) return 'unfinished'
  if (!cell.ok) return 'failed'
  if (cell.outcome === 'passed' || cell.outcome === 'skipped') return cell.outcome
  return cell.excused ? 'excused' : 'expected'
}

/** What follows the outcome of a fault that came as no surprise. */
export const asForeseen = (standing: Standing): string =>
  standing === 'known' ? ' as recorded' : standing === 'expected' ? ' as expected' : ''

/** The same for a cell. One that is `ok` with a fault that its config does not expect has a known fault. */
export const cellAsForeseen = (cell: CellResult): string =>
  statusOf(cell) !== 'expected' ? '' : asForeseen(cell.expected.outcome === 'passed' ? 'known' : 'expected')

/** How it ended and how often, such as `crashed: SIGSEGV while a worker was exiting (10 of 10 trials)`. */
export function headline(cell: CellResult): string {
  if (statusOf(cell) === 'passed') return `passed: ${boundText(cell)}`
  return cell.outcome === 'skipped' ? ending(cell) : `${ending(cell, cellAsForeseen(cell))} (${rateText(cell)})`
}

const WORDS: Partial<Record<Outcome, string>> = {
  'out-of-memory': 'ran out of memory',
  'timed-out': 'timed out',
  'wrong-layer': 'ran the wrong implementation',
  'wrong-result': 'gave a wrong result',
  lingered: 'did not exit',
}

/** For the reader of `exec`, `check` or `scan`, who has written no outcome in a config. */
export const inWords = (outcome: Outcome): string => WORDS[outcome] ?? outcome

/** The same as `headline`, without its rate. */
export function ending(trial: Example, foreseen = '', name: typeof inWords = String): string {
  const inTest = crashInTest(trial)
  const told = inTest ? `${inTest.signal} in ${inTest.runner}, ${inTest.when}` : trial.message
  const message = told ?? (trial.outcome === 'passed' ? 'a fault was expected' : '')
  const signal = trial.signal !== null && !message.includes(trial.signal) ? ` (${trial.signal})` : ''
  return `${name(trial.outcome)}${signal}${foreseen}${message === '' ? '' : `: ${message}`}`
}

/** Null unless a crash is tied to a test file. `when` is such as `after test/css.test.ts had finished`. */
export function crashInTest(trial: Example): { signal: string; runner: string; when: string } | null {
  const { outcome, signal, scene, testFile, stacks } = trial
  if (outcome !== 'crashed' || !scene?.test || !testFile) return null
  return {
    signal: `${signal}${stacks[0]?.fault?.stackOverflow ? ' (stack overflow)' : ''}`,
    runner: scene.test.runner,
    when: scene.test.finished ? `after ${testFile} had finished` : `while ${testFile} was running`,
  }
}

/** Such as `3 of 10 trials`. */
export function rateText(cell: CellResult, count = notableTrials(cell)): string {
  const rate = `${count} of ${counted(cell.trials.total, 'trial')}`
  if (!cell.sweep) return rate
  return cell.trials.total > 1 ? `${rate}; ${coverageText(cell.sweep)}` : coverageText(cell.sweep)
}

/** For a grid, such as `crashed 3/10`. */
export function shortText(cell: CellResult | null): string {
  if (cell === null) return 'unfinished'
  if (cell.sweep?.sites.stopped && cell.trials.total === 1) {
    const { fatal, stopped, found } = cell.sweep.sites
    return `${cell.outcome} ${cell.outcome === 'passed' ? stopped : fatal}/${found} stops`
  }
  if (cell.outcome === 'skipped' || cell.trials.total <= 1) return cell.outcome
  const { total } = cell.trials
  return `${cell.outcome} ${statusOf(cell) === 'passed' ? total : notableTrials(cell)}/${total}`
}

/** What the trials of a clean cell allow a report to claim. */
export function boundText({ trials, sweep }: CellResult): string {
  if (sweep) return `${coverageText(sweep)}${trials.total > 1 ? ` (${trials.total} times)` : ''}`
  if (trials.total === 0) return 'no trial counted, so nothing is known of the fault rate'
  const seen = `0 faults in ${counted(trials.total, 'trial')}`
  const rate = tellsRate(trials) ? `, a rate below ${percentAtMost(trials.bound ?? 1)} at 95% confidence` : ''
  if (!trials.betweenCalls) return `${seen}${rate}`
  const met = boundTrials(trials)
  return met === 0
    ? `${seen}, but no stop met a call in flight, so there is no bound`
    : `${seen}; a stop met a call in flight in ${met} of them${rate}`
}

/** Fewer than ten trials leave so high a bound that it tells nothing. */
export const tellsRate = ({ bound }: TrialCounts): boolean => bound !== null && bound < 0.26

/** The number of trials that a clean cell's bound rests on. */
export function boundTrials({ total, betweenCalls = 0 }: TrialCounts): number {
  return total - betweenCalls
}

export function expectationText(expected: Expectation): string {
  const either = (value: string | string[]) => [value].flat().join(' or ')
  const places = { main: 'the main thread or process', worker: 'a worker', 'all-workers': 'all workers' }
  const parts = [
    either(expected.outcome),
    expected.signal && `with ${either(expected.signal)}`,
    expected.exitCode !== undefined && `with exit code ${expected.exitCode}`,
    expected.in && `in ${places[expected.in]}`,
    expected.workers && `(of ${expected.workers.join(', ')})`,
    expected.phase && `during ${expected.phase}`,
    expected.stderr && `with stderr matching /${expected.stderr}/${expected.stderrFlags ?? ''}`,
    expected.sometimes && 'in some trials',
    expected.reason && `(${expected.reason})`,
  ]
  return [parts.filter(Boolean).join(' '), ...(expected.or ?? []).map(expectationText)].join('; or ')
}

/** The unexpected trials of a failed cell; the trials with a fault of any other. */
function notableTrials({ ok, trials }: CellResult): number {
  return ok ? trials.total - (trials.outcomes.passed ?? 0) - (trials.outcomes.skipped ?? 0) : trials.unexpected
}
