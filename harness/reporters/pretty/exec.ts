// What `exec` adds to its command's output: one line, unless it saw a fault.
import { counted, duration } from '../../model/quantities.js'
import type { CellResult, RunResult } from '../../model/result.js'
import { hasCommandFault } from '../../verdict/exit-code.js'
import type { Reporter } from '../destination.js'
import { visible, withoutLogCommands } from '../text/escape.js'
import { blockLines, type Layout, paragraph } from '../text/plain.js'
import { said } from '../view/blocks.js'
import { nearPath } from '../view/explain.js'
import { failureGroups } from '../view/failures.js'
import { boundText } from '../view/status.js'
import { failureLines } from './report.js'
import { type Terminal, terminalOf } from './terminal.js'

export function execReporter(): Reporter {
  // An interrupted trial does not count, so after earlier trials the cell's result does not tell of it.
  let unjudged: string | null = null
  return {
    listen(event) {
      if (event.type === 'trial-end' && event.result.outcome === 'skipped') unjudged = event.result.message
    },
    render: (result, stream) => withoutLogCommands(execReport(result, unjudged, terminalOf(stream))),
  }
}

function execReport(run: RunResult, unjudged: string | null, terminal: Terminal): string {
  const notices = [...new Set([...run.cells.flatMap((cell) => cell.notices), ...run.notices])]
  const remarks = [...(unjudged === null ? [] : [unjudged]), ...notices]
  const faulty = run.cells.filter(hasCommandFault)
  if (faulty.length === 0) {
    const sentences = [...run.cells.flatMap((cell) => healthOf(cell, run)), ...remarks]
    const line = sentences.map((text) => text.replace(/\.?$/, '.')).join(' ')
    return `${terminal.dim(`isomatrix: ${visible(line)}`)}\n`
  }
  const layout: Layout = { width: terminal.wraps ? terminal.columns : Number.POSITIVE_INFINITY, dim: terminal.dim }
  const others = run.cells.filter((cell) => !faulty.includes(cell)).flatMap((cell) => healthOf(cell, run))
  const record = run.folder === null ? '' : `, recorded in ${nearPath(run.folder)}`
  const sections = [
    ...failureGroups({ ...run, cells: faulty }).map((group) => failureLines(group, terminal, layout)),
    [
      ...blockLines(
        [...others, ...remarks].flatMap((text) => said(text, 'Note')),
        '',
        layout,
      ),
      ...paragraph(`isomatrix: ${duration(run.durationMs)}${record}`, '', layout.width).map(terminal.dim),
    ],
  ]
  return `\n${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`
}

/** What can be said of a cell that had no crash and no hang. */
function healthOf(cell: CellResult, run: RunResult): string[] {
  if (cell.outcome === 'skipped') return []
  const { total, outcomes } = cell.trials
  const on = run.cells.length > 1 ? ` on ${cell.runtime}` : ''
  if (!outcomes.exited) return [`No crash or hang seen${on}${total > 1 ? `: ${boundText(cell)}` : ''}`]
  const rate = total > 1 ? ` (it failed in ${outcomes.exited} of ${counted(total, 'trial')})` : ''
  return [`No crash or hang seen${on}. ${cell.message}${rate}`]
}
