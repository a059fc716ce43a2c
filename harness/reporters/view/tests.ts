// What a report says of a project's own tests, and of the faults that a fix has ended.
import { stripVTControlCharacters } from 'node:util'
import { MODES } from '../../model/modes.js'
import { hasNotice } from '../../model/notices.js'
import { counted, someOf } from '../../model/quantities.js'
import type { CellResult, CheckSummary, GoneFault, ScanEntry } from '../../model/result.js'
import type { TestRunner, TestsReach } from '../../model/trial.js'
import { linesOf } from '../text/escape.js'
import { type Block, listed, said } from './blocks.js'

const MAX_FUNCTIONS = 12
const MAX_FILES = 3
const MAX_LINES = 12

/** Which answers come from the runner that they name. */
const RUNNERS: Record<TestRunner, string> = {
  vitest: 'Vitest, whose own pools give its three answers',
  jest: 'Jest, which gives its own answer',
  mocha: 'Mocha',
  ava: 'AVA',
  'node:test': 'node:test',
}

export function reachBlocks({ tests }: Pick<CheckSummary, 'tests'>): Block[] {
  if (tests === undefined || tests.reached.length === 0) return []
  const { runners, files, reached, unreached } = tests
  const under = runners.length > 0 ? `, under ${runners.map((runner) => RUNNERS[runner]).join('; and ')}` : ''
  return [
    ...said(files.length > 0 ? `${someOf(files, MAX_FILES)}${under}.` : null, 'Called by'),
    ...said(`${shareOf(tests)}: ${someOf(reached, MAX_FUNCTIONS)}.`, 'Reached'),
    ...said(unreached?.length ? `${someOf(unreached, MAX_FUNCTIONS)}. No answer covers these.` : null, 'Never reached'),
  ]
}

/** The end of what the runner printed, in the first mode in which the tests failed with no fault of the addon's. */
export function failedTestsOutput(cells: CellResult[]): Block[] {
  const failed = cells.find(({ tests, outcome, exitCode }) => tests && outcome === 'skipped' && exitCode)
  if (failed === undefined) return []
  const lastLines = (text: string): string[] =>
    linesOf(stripVTControlCharacters(text))
      .filter((line) => line.trim() !== '' && !/^\s+at /.test(line))
      .slice(-MAX_LINES)
  const title = `What the tests printed last, with ${MODES[failed.mode].summary}`
  return listed(title, [failed.stdout, failed.stderr].flatMap(lastLines))
}

/** What the tests reached of one package of a scan, and why any of their modes gave no answer. */
export function testsInScan({ target, backend, tests }: ScanEntry, cells: CellResult[]): Block[] {
  if (tests === undefined || tests.reached.length === 0) return []
  const never = tests.unreached?.length ? ` Never reached: ${someOf(tests.unreached, MAX_FUNCTIONS)}.` : ''
  const own = cells.filter((cell) => cell.backend === backend && cell.tests)
  const gaps = own.flatMap((cell) => {
    if (cell.outcome === 'skipped') return cell.message ?? []
    return cell.ok && hasNotice(cell, 'sweep-cut')
      ? `Stops at ${counted(cell.sweep?.sites.cut ?? 0, 'place')} were left untried.`
      : []
  })
  return said([`The tests reached ${shareOf(tests)}.${never}`, ...new Set(gaps)].join(' '), target)
}

function shareOf({ reached, unreached }: TestsReach): string {
  if (unreached === null) return `at least ${counted(reached.length, 'exported function')}`
  return `${reached.length} of ${counted(reached.length + unreached.length, 'exported function')}`
}

export const goneBlocks = ({ gone = [] }: CheckSummary): Block[] => gone.flatMap((fault) => said(goneText(fault)))

function goneText({ cause, signature, stops, trials, isSure }: GoneFault): string {
  const tried = [...(stops > 0 ? [counted(stops, 'stop')] : []), ...(trials > 0 ? [counted(trials, 'trial')] : [])]
  const [fault, count] = [
    `The fault that the last check found (${cause ?? signature})`,
    `0 of ${tried.join(' and 0 of ')} failed`,
  ]
  if (isSure) return `${fault} is gone: ${count}.`
  const doubt =
    stops > 0 ? 'but some places were left untried. Add --mode stop-sweep' : 'too few to rule out luck. Add --repeat'
  return `${fault} did not show: ${count}, ${doubt}.`
}
