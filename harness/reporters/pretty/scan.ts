import { pad, widthOf } from '../text/columns.js'
import { visible } from '../text/escape.js'
import type { ScanTable } from '../view/scan-table.js'
import type { Terminal } from './terminal.js'

/** Each heading takes two lines, so that the table fits 80 columns. */
export function tableLines({ uses, rows, legend }: ScanTable, { paint, bold, dim }: Terminal): string[] {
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
