import type { Cell } from '../../model/cell.js'
import { groupBy } from '../../model/collections.js'
import type { RunListener, Waiting } from '../../model/events.js'
import { duration } from '../../model/quantities.js'
import type { CellResult } from '../../model/result.js'
import { truncate } from '../text/columns.js'
import { linesOf, visible, withoutLogCommands } from '../text/escape.js'
import { cellAsForeseen, STATUSES, type Status, shortText, statusOf } from '../view/status.js'
import { isInteractive, type Terminal, terminalOf } from './terminal.js'
import { packageOfBackend, Tracker } from './tracker.js'

const REDRAW_MS = 125
const BAR_WIDTH = 20
const MAX_RUNNING = 6
const FEWEST_FOR_QUARTERS = 12

/** The gravest first. */
const PACKAGE_ENDINGS: [Status, string][] = [
  ['failed', 'faults seen'],
  ['expected', 'only known faults seen'],
  ['excused', 'faults seen that do not fail the scan'],
  ['passed', 'done'],
]

/** A live bar on a terminal; anywhere else, a plain line for each finished cell, or for each package. */
export function showProgress(stream: NodeJS.WriteStream): RunListener {
  return isInteractive(stream) ? liveProgress(stream) : plainProgress(stream)
}

const leftText = (ms: number): string => `about ${duration(Math.ceil(ms / 1000) * 1000).replace('.0', '')} left`

function plainProgress(stream: NodeJS.WriteStream): RunListener {
  let tracker: Tracker | undefined
  let packageLines: ((cell: CellResult) => string[]) | undefined
  return (event) => {
    tracker?.see(event, performance.now())
    if (event.type === 'run-start') {
      tracker = new Tracker(event, performance.now())
      packageLines = tracker.isOfPackages ? followPackages(event.cells) : undefined
    } else if (event.type === 'notice') stream.write(noticeText(event.message))
    else if (event.type === 'waiting') stream.write(waitingLine(event.cell, event))
    else if (event.type === 'cell-end' && tracker !== undefined) {
      const lines = packageLines
        ? [...packageLines(event.result), ...quarterLines(tracker)]
        : [`[${tracker.done}/${tracker.total}] ${cellLine(event.result)}`]
      for (const line of lines) stream.write(withoutLogCommands(`${line}\n`))
    }
  }
}

/** Gives a line as the last cell of a scanned package ends. In a check the report follows at once, so there is none. */
function followPackages(cells: Cell[]): (cell: CellResult) => string[] {
  const planned = groupBy(cells, ({ backend }) => backend.name)
  const ended = new Map<string, Status[]>()
  let done = 0
  return (cell) => {
    const { backend } = cell
    const statuses = [...(ended.get(backend) ?? []), statusOf(cell)]
    ended.set(backend, statuses)
    if (backend === 'default' || statuses.length !== planned.get(backend)?.length) return []
    const [, words = 'not tested'] = PACKAGE_ENDINGS.find(([status]) => statuses.includes(status)) ?? []
    return [`[${++done}/${planned.size}] ${visible(packageOfBackend(backend))}: ${words}`]
  }
}

/** Three lines show a log that a long run is moving. */
function quarterLines(tracker: Tracker): string[] {
  const { done, total } = tracker
  const quarterOf = (count: number) => Math.floor((4 * count) / total)
  if (total < FEWEST_FOR_QUARTERS || done === total || quarterOf(done) === quarterOf(done - 1)) return []
  const left = tracker.msLeft(performance.now())
  return [`${25 * quarterOf(done)}% done${left ? `, ${leftText(left)}` : ''}`]
}

function liveProgress(stream: NodeJS.WriteStream): RunListener {
  let tracker: Tracker | undefined
  let timer: NodeJS.Timeout | undefined
  let height = 0
  /** Replaces the live lines, and leaves `lasting` above them. */
  const draw = (lasting = '') => {
    const terminal = { ...terminalOf(stream), columns: stream.columns || 80 }
    // Lines that have scrolled off the screen could not be erased.
    const maxHeight = Math.max(1, (stream.rows || 24) - 1)
    const lines = tracker === undefined ? [] : liveLines(tracker, performance.now(), terminal).slice(0, maxHeight)
    // Line by line: tmux would copy every frame to its history if the screen were cleared from the top.
    const erase = '\x1b[1A\r\x1b[2K'.repeat(height)
    height = lines.length
    stream.write(erase + lasting + lines.map((line) => `${line}\n`).join(''))
  }
  return (event) => {
    tracker?.see(event, performance.now())
    if (event.type === 'run-start') {
      tracker = new Tracker(event, performance.now())
      timer = setInterval(draw, REDRAW_MS).unref()
      draw()
    } else if (event.type === 'notice') {
      draw(noticeText(event.message))
    } else if (event.type === 'waiting') {
      draw(waitingLine(event.cell, event))
    } else if (event.type === 'run-end' || (tracker !== undefined && tracker.done >= tracker.total)) {
      // After the last cell, `check` has its own progress to print.
      clearInterval(timer)
      tracker = undefined
      draw()
    }
  }
}

/** The bar and the running cells. No line reaches the last column, so none wraps. */
export function liveLines(tracker: Tracker, now: number, { columns, dim, paint }: Terminal): string[] {
  const filled = Math.floor(tracker.fraction(now) * BAR_WIDTH)
  const left = tracker.msLeft(now)
  const parts = [
    '█'.repeat(filled) + '░'.repeat(BAR_WIDTH - filled),
    tracker.isOfPackages ? `${Math.floor(100 * tracker.fraction(now))}%` : `${tracker.done}/${tracker.total} cells`,
    tracker.unexpected > 0 &&
      `${STATUSES.failed.mark} ${tracker.isOfPackages ? 'faults seen' : `${tracker.unexpected} unexpected`}`,
    left !== null && left > 0 && leftText(left),
  ]
  const bar = truncate(parts.filter(Boolean).join('  '), columns - 1)
  const running = [...tracker.running.values()]
  const lines = running
    .slice(0, MAX_RUNNING)
    .map(({ cell, since }) => `${duration(now - since).padStart(8)}  ${visible(tracker.nameOf(cell))}`)
  if (running.length > MAX_RUNNING) lines.push(`          and ${running.length - MAX_RUNNING} more`)
  return [tracker.unexpected > 0 ? paint.failed(bar) : bar, ...lines.map((line) => dim(truncate(line, columns - 1)))]
}

function cellLine(cell: CellResult): string {
  const status = statusOf(cell)
  const text = `${shortText(cell)}${cellAsForeseen(cell)}`
  return `${STATUSES[status].mark} ${visible(cell.id)}  ${text}  ${duration(cell.totalDurationMs)}`
}

export function waitingLine(subject: string, { reason, state }: Waiting): string {
  const what = {
    signal: `Nothing is running${state ? `: ${state}` : ''}. It may be waiting for a signal, so it is left alone.`,
    held: `Nothing has happened for a while: ${state}. It is left running.`,
    pool: `${state}. It is left running.`,
  }[reason]
  const line = `${subject}: ${what} Ctrl-C or --timeout ends it.`
  return withoutLogCommands(`${visible(line)}\n`)
}

function noticeText(message: string): string {
  return withoutLogCommands(`${linesOf(message).map(visible).join('\n')}\n`)
}
