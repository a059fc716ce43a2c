import type { RunResult } from '../../model/result.js'
import { pad, widthOf } from '../text/columns.js'
import { visible } from '../text/escape.js'
import { blockLines, type Layout, paragraph } from '../text/plain.js'
import { scanActions } from '../view/scan-actions.js'
import { type ScanTable, scanNotes, scanTable } from '../view/scan-table.js'
import { STATUSES } from '../view/status.js'
import type { Terminal } from './terminal.js'

/** The table, then what to do, then notes. */
export function scanSections(run: RunResult, terminal: Terminal, layout: Layout): string[][] {
  const { paint, bold } = terminal
  const actions = scanActions(run).map(({ status, subject, headline, blocks }) => [
    ...paragraph(`${STATUSES[status].mark} ${subject}: ${headline}`, '', layout.width).map((line) =>
      bold(paint[status](line)),
    ),
    ...blockLines(blocks, '  ', layout),
  ])
  return [
    tableLines(scanTable(run), terminal),
    actions.length > 0 ? [bold('What to do, the most urgent first:')] : [],
    ...actions,
    blockLines(scanNotes(run), '', layout),
  ]
}

/** Each heading takes two lines, so that the table fits 80 columns. */
function tableLines({ uses, rows, legend }: ScanTable, { paint, bold, dim }: Terminal): string[] {
  if (rows.length === 0) return []
  const headings = uses.map((use) => visible(use).split('-'))
  const widths = headings.map((words) => Math.max(3, ...words.map(widthOf)))
  const titleWidth = Math.max(...rows.map(({ title }) => widthOf(visible(title))))
  const headingLine = (line: number) =>
    bold(
      [pad('', titleWidth), ...headings.map((words, column) => pad(words[line] ?? '', widths[column] ?? 0))]
        .join(' ')
        .trimEnd(),
    )
  const body = rows.map(({ title, marks, note }) => {
    const cells = marks.map(({ mark, status }, column) =>
      paint[status](pad(mark.length > 1 ? mark : ` ${mark}`, widths[column] ?? 0)),
    )
    return [pad(visible(title), titleWidth), ...cells, note && dim(note)].join(' ').trimEnd()
  })
  return [headingLine(0), headingLine(1), ...body, '', ...legend.map((line) => dim(line))]
}
