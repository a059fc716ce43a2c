import { pad, truncate, widthOf } from '../text/columns.js'
import { visible } from '../text/escape.js'
import { paragraph } from '../text/plain.js'
import type { Entry, Grid } from '../view/grid.js'
import { STATUSES, shortText, statusOf } from '../view/status.js'
import type { Terminal } from './terminal.js'

const GAP = '  '
/** Marks come in runs of this many, so that the eye can count them. */
const RUN = 5

interface Column {
  heads: string[]
  /** One for each mode. */
  cells: { text: string; width: number }[]
  width: number
}

/** A row for each mode. Cells are spelled out if there is room; if not, each is one mark under its backend. */
export function gridLines(grid: Grid, terminal: Terminal): string[] {
  if (grid.entries.length === 0) return []
  const labels = grid.modes.map(visible)
  const labelWidth = Math.max(...labels.map(widthOf))
  const room = terminal.columns - labelWidth
  const table = (columns: Column[]) => tableLines(labels, labelWidth, columns, terminal)
  // A column is at least a mark and a gap wide, so a large matrix need not be tried.
  const spelled =
    grid.lanes.length * grid.workloads.length * 3 <= room ? bands(spelledColumns(grid, terminal), room) : []
  const [only] = spelled
  if (only && spelled.length === 1 && spanOf(only) <= room) return [...table(only), ...legend(grid, true, terminal)]

  const perPage = Math.max(1, Math.floor((room - GAP.length + 1) / (RUN + 1))) * RUN
  const pages = chunks(grid.workloads, perPage).flatMap((workloads) => {
    const columns = grid.lanes.map((lane) => markColumn(grid, lane, workloads, room - GAP.length, terminal))
    const order = chunks(workloads, RUN).map((run) => run.join(', '))
    const key = paragraph(`Marks, left to right: ${order.join('; ')}`, '', terminal.columns)
    return ['', ...bands(columns, room).flatMap(table), ...key.map((line) => terminal.dim(line))]
  })
  return [...pages.slice(1), ...legend(grid, false, terminal)]
}

function spelledColumns(grid: Grid, { paint }: Terminal): Column[] {
  const spell = (entry: Entry | undefined) => {
    if (entry === undefined) return { text: '', width: 0 }
    const status = statusOf(entry.result)
    const text = `${STATUSES[status].mark} ${shortText(entry.result)}`
    return { text: paint[status](text), width: text.length }
  }
  return grid.lanes.flatMap((lane) =>
    grid.workloads.map((workload, index) => {
      const cells = grid.modes.map((mode) => spell(grid.at(lane, mode, workload)))
      return column([index === 0 ? visible(lane) : '', visible(workload)], cells)
    }),
  )
}

function markColumn(grid: Grid, lane: string, workloads: string[], maxWidth: number, { paint }: Terminal): Column {
  const mark = (entry: Entry | undefined) => {
    if (entry === undefined) return ' '
    const status = statusOf(entry.result)
    return paint[status](STATUSES[status].mark)
  }
  const cells = grid.modes.map((mode) => {
    const runs = chunks(workloads, RUN).map((run) =>
      run.map((workload) => mark(grid.at(lane, mode, workload))).join(''),
    )
    return { text: runs.join(' '), width: workloads.length + runs.length - 1 }
  })
  return column([truncate(visible(lane), maxWidth)], cells)
}

function column(heads: string[], cells: Column['cells']): Column {
  return { heads, cells, width: Math.max(...heads.map(widthOf), ...cells.map(({ width }) => width)) }
}

function spanOf(columns: Column[]): number {
  return columns.reduce((sum, { width }) => sum + GAP.length + width, 0)
}

/** Columns that do not fit side by side go on in a table below. */
function bands(columns: Column[], room: number): Column[][] {
  const result: Column[][] = []
  for (const next of columns) {
    const band = result.at(-1)
    if (band !== undefined && spanOf([...band, next]) <= room) band.push(next)
    else result.push([next])
  }
  return result
}

function tableLines(labels: string[], labelWidth: number, columns: Column[], { bold }: Terminal): string[] {
  const line = (label: string, texts: string[]) => [pad(label, labelWidth), ...texts].join(GAP).trimEnd()
  const headLine = (row: number) => columns.map(({ heads, width }) => pad(heads[row] ?? '', width))
  const bodyLine = (row: number) =>
    columns.map(({ cells, width }) => (cells[row]?.text ?? '') + ' '.repeat(width - (cells[row]?.width ?? 0)))
  return [
    ...(columns[0]?.heads ?? []).map((_, row) => bold(line('', headLine(row)))),
    ...labels.map((label, row) => line(label, bodyLine(row))),
  ]
}

function legend({ entries }: Grid, isSpelled: boolean, { columns, dim }: Terminal): string[] {
  const seen = new Set<string>(entries.map(({ result }) => statusOf(result)))
  const marks = Object.entries(STATUSES).flatMap(([status, { mark, label }]) =>
    seen.has(status) ? [`${mark} ${label}`] : [],
  )
  const hasRates = isSpelled && entries.some(({ result }) => (result?.trials.total ?? 0) > 1)
  return paragraph([...marks, ...(hasRates ? ['k/n: in k of n trials'] : [])].join('   '), '', columns).map((line) =>
    dim(line),
  )
}

function chunks<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  )
}
