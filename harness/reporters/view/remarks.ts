import { basename } from 'node:path'
import { groupBy } from '../../model/collections.js'
import { MODES } from '../../model/modes.js'
import { type CodedNotice, type Notice, type Notices, noticesOf, noticeText } from '../../model/notices.js'
import { someOf } from '../../model/quantities.js'
import type { CellResult, RunResult } from '../../model/result.js'
import { type Block, said } from './blocks.js'
import { shownFindings } from './cards.js'
import { coverage, usingV8 } from './coverage.js'
import { withPackages } from './names.js'
import { scanNotes } from './scan-table.js'
import { expectationText, type Status, statusOf } from './status.js'

/** The coverage already says these. */
const SAID_ELSEWHERE: CodedNotice['code'][] = ['no-call-met', 'sweep-cut', 'shipped-calls', 'runner-lacks-mode']

/** The end of a report: what was covered, and the remarks. */
export const closingNotes = (run: RunResult): Block[] =>
  run.scan ? scanNotes(run) : [...coverage(run), ...remarks(run)]

/** Expected faults with their reasons, and the notices of the run and its cells, each said once. */
export function remarks(run: RunResult): Block[] {
  const { check } = run
  // Growth within the limits answers no question of a check's.
  const silent = check ? [...SAID_ELSEWHERE, 'growth-per-worker'] : SAID_ELSEWHERE
  const isNews = (notice: Notice): boolean => {
    if (typeof notice === 'string') return true
    if (notice.code === 'uses-v8') return !notice.data.binaries.every((file) => usingV8(run).includes(basename(file)))
    return !silent.includes(notice.code)
  }
  const news = (result: Notices): string[] => noticesOf(result).filter(isNews).map(noticeText)
  const carded = shownFindings(run).flatMap(({ cells }) => cells)
  const withStatus = (status: Status) =>
    run.cells.filter((cell) => statusOf(cell) === status && !carded.includes(cell.id))
  const expected = (cell: CellResult) => expectationText({ ...cell.expected, workers: undefined })

  const isOneCommand = run.cells.length === 1 && run.cells.some(({ mode }) => MODES[mode].runsCommand)

  function shared(label: string, cells: CellResult[], textsOf: (cell: CellResult) => string[]): Block[] {
    const pairs = cells.flatMap((cell) =>
      textsOf(cell).map((text) => ({ name: check ? MODES[cell.mode].summary : cell.id, text })),
    )
    return [...groupBy(pairs, ({ text }) => text)].flatMap(([text, group]) => {
      const where = someOf([...new Set(group.map(({ name }) => name))], 2)
      return said(isOneCommand ? text : check ? `${text} (In the test with ${where}.)` : `${text} [${where}]`, label)
    })
  }

  const blocks = [
    ...shared('Faulted as expected', withStatus('expected'), (cell) => [expected(cell)]),
    ...shared('Does not fail the run', withStatus('excused'), (cell) => [cell.excused ?? '']),
    ...shared('Note', run.cells, (cell) => news(cell).filter((one) => !run.notices.includes(one))),
    ...[...new Set(news(run))].flatMap((notice) => said(notice, 'Note')),
  ]
  return withPackages(blocks, run)
}
