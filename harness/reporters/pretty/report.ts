import { groupBy } from '../../model/collections.js'
import type { CheckSummary, RunResult } from '../../model/result.js'
import { withoutLogCommands } from '../text/escape.js'
import { blockLines, type Layout, paragraph } from '../text/plain.js'
import { type Block, said } from '../view/blocks.js'
import { blocksOf, type Card, isSettled } from '../view/cards.js'
import { useName, useNotes, useVerdict } from '../view/check.js'
import { closingOf } from '../view/closing.js'
import { conclusionOf } from '../view/conclusion.js'
import { coverage } from '../view/coverage.js'
import { stacksToShow } from '../view/evidence.js'
import { framesOf } from '../view/frames.js'
import { gridOf, needsGrid } from '../view/grid.js'
import { nearPath } from '../view/names.js'
import { remarks } from '../view/remarks.js'
import { GLANCE } from '../view/room.js'
import { runtimeDifferences } from '../view/runtimes.js'
import { cardsOf } from '../view/scan-actions.js'
import { scanNotes, scanTable } from '../view/scan-table.js'
import { marked } from '../view/status.js'
import { summaryOf } from '../view/summary.js'
import { versionBlocks } from '../view/versions.js'
import { gridLines } from './grid.js'
import { tableLines } from './scan.js'
import type { Terminal } from './terminal.js'

/** The answer, then each finding, then what was covered. The verdict comes last, so that it stays on the screen. */
export function prettyReport(run: RunResult, terminal: Terminal): string {
  const fitted: Layout = { width: terminal.columns, dim: terminal.dim }
  const layout: Layout = terminal.wraps ? fitted : { ...fitted, width: Number.POSITIVE_INFINITY }
  const { check, scan } = run
  const cards = cardsOf(run).map((card) => cardLines(check ? withOneFrame(card) : card, terminal, layout))
  const notes = () => [
    ...blockLines(check && !check.versionSearch ? versionBlocks(check) : [], '', layout),
    ...blockLines(coverage(run).filter(isShown), '', check ? layout : fitted),
    ...blockLines(remarks(run), '', layout),
  ]
  const sections = [
    check || scan ? conclusionLines(run, terminal, layout) : [],
    check ? useLines(check, terminal, layout) : [],
    check?.versionSearch ? blockLines(versionBlocks(check), '', layout) : [],
    tableLines(scanTable(run), terminal),
    scan && cards.length > 0 ? [terminal.bold('What to do, the most urgent first:')] : [],
    ...cards,
    !scan && needsGrid(run) ? gridLines(gridOf(run), terminal) : [],
    scan ? blockLines(scanNotes(run), '', layout) : neverLoads(run) ? [] : notes(),
  ]
  const differences = blockLines(runtimeDifferences(run), '', layout).map((line) => terminal.bold(line))
  const text = [differences, ...sections, verdictLines(run, terminal, layout)].filter((lines) => lines.length > 0)
  return withoutLogCommands(`${text.map((lines) => lines.join('\n')).join('\n\n')}\n`)
}

/** A binary that loads for no use leaves nothing else to say. */
const neverLoads = ({ check, findings }: RunResult): boolean =>
  check?.uses.every(({ verdict }) => verdict === 'faults') === true &&
  findings.length > 0 &&
  findings.every(({ example }) => example.faults[0]?.load)

function withOneFrame(card: Card): Card {
  if (!card.finding || !isSettled(card.finding)) return card
  const frame = stacksToShow(card.finding.example, GLANCE, card.finding.cause)
    .flatMap(framesOf)
    .find(({ isForeign }) => isForeign)
  return { ...card, evidence: said(frame?.text, 'Native frame') }
}

const isShown = ({ isDetail }: Block): boolean => !isDetail

function conclusionLines(run: RunResult, { paint, bold }: Terminal, { width }: Layout): string[] {
  const { status, text } = conclusionOf(run)
  return paragraph(text, '', width).map((line) => bold(status === 'skipped' ? line : paint[status](line)))
}

export function cardLines(card: Card, { paint, bold }: Terminal, layout: Layout): string[] {
  const { status, subject, headline, cells } = card
  const name = marked(status, subject)
  const isCell = subject === cells?.[0].id
  const joined = paragraph(`${name}${isCell ? '   ' : cells ? ' ' : ': '}${headline}`, '', layout.width)
  const title =
    joined.length === 1 || !isCell
      ? joined
      : [...paragraph(name, '', layout.width), ...paragraph(headline, '  ', layout.width)]
  return [
    ...title.map((line) => bold(paint[status](line))),
    ...blockLines(blocksOf(card).filter(isShown), '  ', layout),
  ]
}

function useLines(check: CheckSummary, { paint }: Terminal, layout: Layout): string[] {
  const rows = [...groupBy(check.uses, (answer) => useVerdict(answer).label).values()].flatMap((same) => {
    const { status, label } = useVerdict(same[0])
    return paragraph(marked(status, `${same.map(useName).join(', ')}: ${label}`), '', layout.width).map((line) =>
      paint[status](line),
    )
  })
  return [...rows, ...blockLines(useNotes(check), '  ', layout)]
}

function verdictLines(run: RunResult, { paint, bold, dim, columns }: Terminal, { width }: Layout): string[] {
  const { green, verdict, tally, facts, problem } = summaryOf(run)
  const colour = !green ? paint.failed : verdict === 'OK' ? paint.passed : paint.unfinished
  const record = run.folder === null ? '' : `, recorded in ${nearPath(run.folder)}`
  const closing = closingOf(run)
  const answer = paragraph(closing ?? `${verdict}  ${tally}`, '', closing ? width : columns).map((line) =>
    bold(colour(line)),
  )
  const about = paragraph(facts + record, '', width).map((line) => dim(line))
  return [
    ...(problem === null ? [] : paragraph(problem, '', width)),
    ...(closing ? [...about, ...answer] : [...answer, ...about]),
  ]
}
