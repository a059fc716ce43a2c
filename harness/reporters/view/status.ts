import type { Expectation } from '../../model/outcome.js'
import { counted, percentAtMost } from '../../model/quantities.js'
import type { CellResult, TrialCounts } from '../../model/result.js'
import { coverageText } from '../../model/sweep.js'
import { crashInTest } from './answer.js'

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

export function statusOf(cell: CellResult | null): Status {
  if (cell === null) return 'unfinished'
  if (!cell.ok) return 'failed'
  if (cell.outcome === 'passed' || cell.outcome === 'skipped') return cell.outcome
  return cell.excused ? 'excused' : 'expected'
}

/** How it ended and how often, such as `crashed: SIGSEGV while a worker was exiting (10 of 10 trials)`. */
export function headline(cell: CellResult): string {
  if (statusOf(cell) === 'passed') return `passed: ${boundText(cell)}`
  return cell.outcome === 'skipped' ? ending(cell) : `${ending(cell)} (${rateText(cell)})`
}

/** The same without its rate. */
export function ending(cell: CellResult): string {
  const inTest = crashInTest(cell)
  const told = inTest ? `${inTest.signal} in ${inTest.runner}, ${inTest.when}` : cell.message
  const message = told ?? (cell.outcome === 'passed' ? 'a fault was expected' : '')
  const signal = cell.signal !== null && !message.includes(cell.signal) ? ` (${cell.signal})` : ''
  const outcome = `${cell.outcome}${signal}${statusOf(cell) === 'expected' ? ' as expected' : ''}`
  return `${outcome}${message === '' ? '' : `: ${message}`}`
}

/** The faults of some cells of one mode, such as `3 of 10` or `22 of 30 sites`. */
export function shortRate(cells: CellResult[]): string {
  const sum = (count: (cell: CellResult) => number) => cells.reduce((total, cell) => total + count(cell), 0)
  const fatal = sum(({ sweep }) => sweep?.sites.fatal ?? 0)
  if (fatal > 0)
    return `${fatal} of ${counted(
      sum(({ sweep }) => sweep?.sites.stopped ?? 0),
      'site',
    )}`
  return `${sum(notableTrials)} of ${sum(({ trials }) => trials.total)}`
}

/** Such as `3 of 10 trials`. */
export function rateText(cell: CellResult): string {
  const rate = `${notableTrials(cell)} of ${counted(cell.trials.total, 'trial')}`
  if (!cell.sweep) return rate
  return cell.trials.total > 1 ? `${rate}; ${coverageText(cell.sweep)}` : coverageText(cell.sweep)
}

/** For a grid, such as `crashed 3/10`. */
export function shortText(cell: CellResult | null): string {
  if (cell === null) return 'unfinished'
  if (cell.sweep?.sites.stopped && cell.trials.total === 1) {
    const { fatal, stopped, found } = cell.sweep.sites
    return `${cell.outcome} ${cell.outcome === 'passed' ? stopped : fatal}/${found} sites`
  }
  if (cell.outcome === 'skipped' || cell.trials.total <= 1) return cell.outcome
  const { total } = cell.trials
  return `${cell.outcome} ${statusOf(cell) === 'passed' ? total : notableTrials(cell)}/${total}`
}

/** What the trials of a clean cell allow a report to claim. */
export function boundText({ trials, sweep }: CellResult): string {
  if (sweep) return `${coverageText(sweep)}${trials.total > 1 ? ` (${trials.total} clean sweeps)` : ''}`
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
