// What `exec` adds to its command's output: one line, unless it saw a fault.

import { seedOfTrial } from '../../model/cell.js'
import { counted, duration } from '../../model/quantities.js'
import type { CellResult, RunResult } from '../../model/result.js'
import { hasCommandFault } from '../../verdict/exit-code.js'
import type { Reporter } from '../destination.js'
import { visible, withoutLogCommands } from '../text/escape.js'
import { blockLines, type Layout, paragraph } from '../text/plain.js'
import { command, said } from '../view/blocks.js'
import { type Card, failureCards, findingsIn, isSettled } from '../view/cards.js'
import { closingOfExec } from '../view/closing.js'
import { stacksToShow } from '../view/evidence.js'
import { nearPath } from '../view/names.js'
import { GLANCE } from '../view/room.js'
import { stackBlocks } from '../view/stacks.js'
import { boundText } from '../view/status.js'
import { cardLines } from './report.js'
import { type Terminal, terminalOf } from './terminal.js'

export function execReporter(): Reporter {
  // An interrupted trial does not count, so after earlier trials the cell's result does not tell of it.
  let unjudged: string | null = null
  let isStressed = false
  return {
    listen(event) {
      if (event.type === 'run-start') isStressed = event.cells.some(({ command }) => command?.stress)
      if (event.type === 'trial-end' && event.result.outcome === 'skipped') unjudged = event.result.message
    },
    render: (result, stream) => withoutLogCommands(execReport(result, unjudged, isStressed, terminalOf(stream))),
  }
}

function execReport(run: RunResult, unjudged: string | null, isStressed: boolean, terminal: Terminal): string {
  const notices = [...new Set([...run.cells.flatMap((cell) => cell.notices), ...run.notices])]
  const remarks = [...(unjudged === null ? [] : [unjudged]), ...notices, ...(isStressed ? seedText(run) : [])]
  // A command that only exits with an error has said why itself.
  const cards = failureCards(run).filter(({ finding, cells }) => finding || cells.some(hasCommandFault))
  const isFaulty = (cell: CellResult) =>
    hasCommandFault(cell) || findingsIn(cell, run.findings).some(({ outcome }) => outcome)
  const health = run.cells.flatMap((cell) => (isFaulty(cell) ? [] : healthOf(cell, run)))
  const sentences = [...health.map(asSentence), ...remarks]
  if (cards.length === 0) return `${terminal.dim(`isomatrix: ${visible(sentences.map(asSentence).join(' '))}`)}\n`
  const layout: Layout = { width: terminal.wraps ? terminal.columns : Number.POSITIVE_INFINITY, dim: terminal.dim }
  const record = run.folder === null ? '' : `, and is recorded in ${nearPath(run.folder)}`
  const sections = [
    ...cards.map((card) => cardLines(forUser(card), terminal, layout)),
    [
      ...blockLines(
        sentences.flatMap((text) => said(text, 'Note')),
        '',
        layout,
      ),
      ...paragraph(`It took ${duration(run.durationMs)}${record}`, '', layout.width).map(terminal.dim),
      ...blockLines(command('To find a fix that works', run.next), '', layout),
      ...paragraph(`isomatrix: ${closingOfExec(run)}`, '', layout.width).map(terminal.bold),
    ],
  ]
  return `\n${sections.map((lines) => lines.join('\n')).join('\n\n')}\n`
}

/** The top of one stack leaves the advice on the screen. */
function forUser(card: Card): Card {
  if (!card.finding || !isSettled(card.finding)) return card
  const { example, cause } = card.finding
  const stacks = example.faults[0]?.load ? [] : stacksToShow(example, GLANCE, cause)
  return { ...card, evidence: stackBlocks(stacks, GLANCE).slice(0, 1) }
}

const asSentence = (text: string): string => text.replace(/\.?$/, '.')

/** The seed is that of the run which the report shows. */
function seedText(run: RunResult): string[] {
  const ran = run.cells.filter(({ outcome }) => outcome !== 'skipped')
  const trial = run.findings.find(({ fails }) => fails)?.example.trial ?? (ran.find(({ ok }) => !ok) ?? ran[0])?.trial
  return trial === undefined ? [] : [`To make the same choices again, use --stress --seed ${seedOfTrial(run, trial)}.`]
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
