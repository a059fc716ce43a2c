import type { CheckSummary, RunResult } from '../../model/result.js'
import { pad, widthOf } from '../text/columns.js'
import { visible, withoutLogCommands } from '../text/escape.js'
import { blockLines, type Layout, paragraph } from '../text/plain.js'
import { blocksOf, type Card } from '../view/cards.js'
import { useName, useNotes, useVerdict } from '../view/check.js'
import { closingOf } from '../view/closing.js'
import { conclusionOf } from '../view/conclusion.js'
import { coverage } from '../view/coverage.js'
import { gridOf, needsGrid } from '../view/grid.js'
import { installedIn, nearPath } from '../view/names.js'
import { remarks } from '../view/remarks.js'
import { GLANCE } from '../view/room.js'
import { runtimeDifferences } from '../view/runtimes.js'
import { cardsOf } from '../view/scan-actions.js'
import { scanNotes, scanTable } from '../view/scan-table.js'
import { stackBlocks } from '../view/stacks.js'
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
  const cards = cardsOf(run).map((card) => cardLines(check ? forUser(card) : card, terminal, layout))
  const sections = [
    check || scan ? conclusionLines(run, terminal, layout) : [],
    ...(check ? [useLines(check, terminal, layout), blockLines(versionBlocks(check), '', layout)] : []),
    tableLines(scanTable(run), terminal),
    scan && cards.length > 0 ? [terminal.bold('What to do, the most urgent first:')] : [],
    ...cards,
    !scan && needsGrid(run) ? gridLines(gridOf(run), terminal) : [],
    scan
      ? blockLines(scanNotes(run), '', layout)
      : [...blockLines(coverage(run), '', check ? layout : fitted), ...blockLines(remarks(run), '', layout)],
  ]
  const differences = blockLines(runtimeDifferences(run), '', layout).map((line) => terminal.bold(line))
  const text = [differences, ...sections, verdictLines(run, terminal, layout)].filter((lines) => lines.length > 0)
  return withoutLogCommands(`${text.map((lines) => lines.join('\n')).join('\n\n')}\n`)
}

/** With its cause known, a dependency's stacks are for its maintainer. The top of one leaves the advice on the screen. */
function forUser(card: Card): Card {
  const { cause, culprit, example } = card.finding ?? {}
  if (!example || !cause || cause.suspected || installedIn(culprit?.binary ?? '') === null) return card
  return example.stacks.length > 0 ? { ...card, evidence: stackBlocks(example.stacks, GLANCE).slice(0, 1) } : card
}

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
    ...blockLines(
      blocksOf(card).filter(({ isDetail }) => !isDetail),
      '  ',
      layout,
    ),
  ]
}

function useLines(check: CheckSummary, { paint }: Terminal, layout: Layout): string[] {
  const useWidth = Math.max(0, ...check.uses.map((answer) => widthOf(visible(useName(answer)))))
  const rows = check.uses.flatMap((answer) => {
    const { status, label } = useVerdict(answer)
    const row = marked(status, `${pad(visible(useName(answer)), useWidth)}  ${label}`)
    return paragraph(row, '', layout.width).map((line) => paint[status](line))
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
