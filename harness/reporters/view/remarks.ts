import { groupBy } from '../../model/collections.js'
import { GROWTH_PER_WORKER, NO_CALL_MET, OTHER_TRIALS, SHIPPED_CALLS, SWEEP_WAS_CUT } from '../../model/notices.js'
import { someOf } from '../../model/quantities.js'
import type { CellResult, RunResult } from '../../model/result.js'
import { type Block, said } from './blocks.js'
import { usingV8 } from './coverage.js'
import { withPackages } from './names.js'
import { expectationText, type Status, statusOf } from './status.js'

/** The coverage and the findings already say these. */
const SAID_ELSEWHERE = [NO_CALL_MET, SWEEP_WAS_CUT, SHIPPED_CALLS, OTHER_TRIALS]

/** Expected faults with their reasons, and the notices of the run and its cells, each said once. */
export function remarks(run: RunResult): Block[] {
  const { check } = run
  // Growth within the limits answers no question of a check's.
  const silent = check ? [...SAID_ELSEWHERE, GROWTH_PER_WORKER] : SAID_ELSEWHERE
  const isAboutV8 = (notice: string) =>
    notice.includes(' V8 directly') && usingV8(run).some((file) => notice.startsWith(file))
  const isNews = (notice: string) => !silent.some((start) => notice.startsWith(start)) && !isAboutV8(notice)
  const isFinding = ({ id }: CellResult) => check?.findings.some(({ cells }) => cells.includes(id))
  const withStatus = (status: Status) => run.cells.filter((cell) => statusOf(cell) === status && !isFinding(cell))
  const expected = (cell: CellResult) => expectationText({ ...cell.expected, workers: undefined })

  function shared(label: string, cells: CellResult[], textsOf: (cell: CellResult) => string[]): Block[] {
    const pairs = cells.flatMap((cell) => textsOf(cell).map((text) => ({ name: check ? cell.mode : cell.id, text })))
    return [...groupBy(pairs, ({ text }) => text)].flatMap(([text, group]) =>
      said(`${text} [${someOf([...new Set(group.map(({ name }) => name))], 2)}]`, label),
    )
  }

  const blocks = [
    ...shared('Faulted as expected', withStatus('expected'), (cell) => [expected(cell)]),
    ...shared('Does not fail the run', withStatus('excused'), (cell) => [cell.excused ?? '']),
    ...shared('Note', run.cells, (cell) => cell.notices.filter((one) => isNews(one) && !run.notices.includes(one))),
    ...[...new Set(run.notices)].filter(isNews).flatMap((notice) => said(notice, 'Note')),
  ]
  return withPackages(blocks, run)
}
