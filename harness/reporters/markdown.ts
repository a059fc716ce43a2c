import { counted } from '../model/quantities.js'
import type { CheckSummary, RunResult } from '../model/result.js'
import { visible, withoutLogCommands } from './text/escape.js'
import { code, fenced, prose } from './text/markdown.js'
import { maintainerAdviceOn } from './view/advice.js'
import { standalone } from './view/again.js'
import { type Block, said } from './view/blocks.js'
import type { Card } from './view/cards.js'
import { useNotes, useVerdict } from './view/check.js'
import { closingOf } from './view/closing.js'
import { conclusionOf } from './view/conclusion.js'
import { type Entry, type Grid, gridOf, laneTable, needsGrid } from './view/grid.js'
import { closingNotes } from './view/remarks.js'
import { runtimeDifferences } from './view/runtimes.js'
import { cardsOf } from './view/scan-actions.js'
import { scanTable } from './view/scan-table.js'
import { marked, shortText, statusOf } from './view/status.js'
import { environment, summaryOf } from './view/summary.js'
import { versionBlocks } from './view/versions.js'

/** GitHub drops a job summary of more than 1 MiB. */
const MAX_BYTES = 1_000_000

/** For a job summary or a bug report, whose reader has neither the run folder nor this machine's paths. */
export function markdownReport(run: RunResult): string {
  const { verdict, tally, facts, problem } = summaryOf(run)
  const title = conclusionOf(run).text
  const cards = cardsOf(run).flatMap((card) => cardSections(card, run))
  const notes = closingNotes(run).map(blockText)
  const sections = [
    `## ${prose(title)}`,
    ...runtimeDifferences(run).map(blockText),
    `**isomatrix: ${verdict}.** ${prose(closingOf(run) ?? tally)} (${facts})`,
    ...(problem === null || problem === title ? [] : [`**${problem}**`]),
    ...said(environment(run)).map(blockText),
    ...(run.check === null ? [] : checkSections(run.check)),
    ...(run.scan
      ? [...scanSections(run), ...titled('What to do', cards), ...titled('Notes', notes)]
      : [...cards, ...titled('What was tested', [...(needsGrid(run) ? gridSections(run) : []), ...notes])]),
  ]
  return `${withinLimit(sections.map(withoutLogCommands)).join('\n\n')}\n`
}

function checkSections(check: CheckSummary): string[] {
  const rows = check.uses.map((answer) => {
    const { status, label } = useVerdict(answer)
    return [prose(answer.use), marked(status, label)]
  })
  return [table(['use', 'result'], rows), ...[...useNotes(check), ...versionBlocks(check)].map(blockText)]
}

function gridSections(run: RunResult): string[] {
  const { legend } = summaryOf(run)
  return legend.length > 0 ? [...gridTables(gridOf(run)), `Marks: ${legend.join(', ')}. k/n: in k of n trials.`] : []
}

function scanSections(run: RunResult): string[] {
  const { uses, rows, legend } = scanTable(run)
  const body = rows.map(({ title, marks, note }) => [
    code(title),
    ...marks.map(({ mark }) => mark),
    note && prose(note),
  ])
  return rows.length > 0 ? [table(['package', ...uses, 'note'], body), legend.join(' · ')] : []
}

/** A table for each backend. */
function gridTables(grid: Grid): string[] {
  const text = (entry: Entry | undefined) => {
    if (entry === undefined) return ''
    const told = marked(statusOf(entry.result), shortText(entry.result))
    return entry.result?.ok ? told : `**${told}**`
  }
  return grid.lanes.map((lane) => {
    const { across, rows } = laneTable(grid, lane)
    const body = rows.map(({ name, entries }) => [code(name), ...entries.map(text)])
    return table([lane, ...across].map(code), body)
  })
}

/** The script is a section of its own, so that a huge one does not take the finding with it. */
function cardSections(
  { status, subject, headline, advice, evidence = [], cells, finding }: Card,
  run: RunResult,
): string[] {
  const title = `${run.scan ? '####' : '###'} ${marked(status, code(subject))}${cells ? '' : ':'} ${prose(headline)}`
  const blocks = [
    ...advice.filter(({ isLocal }) => !isLocal),
    ...(finding ? maintainerAdviceOn(finding) : []),
    ...evidence,
  ]
  const again = cells ? [standalone(cells[0], run, finding).map(blockText).join('\n\n')] : []
  return [[title, ...blocks.map(blockText)].join('\n\n'), ...again]
}

function titled(title: string, sections: string[]): string[] {
  return sections.length > 0 ? [`### ${title}`, ...sections] : []
}

function blockText(block: Block): string {
  switch (block.kind) {
    case 'text':
      return block.label === undefined ? prose(block.text) : `**${prose(block.label)}:** ${prose(block.text)}`
    case 'command':
      return `**${block.label}:**\n\n${fenced(block.words.join(' '), 'sh')}`
    case 'listing':
      return `${block.label === undefined ? '' : `**${block.label}:** `}${prose(block.title)}:\n\n${fenced(block.lines.map(visible).join('\n'), block.language ?? 'text')}`
  }
}

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n')
}

function withinLimit(sections: string[]): string[] {
  let bytes = 0
  const kept = sections.filter((section) => {
    const size = Buffer.byteLength(section) + 2
    if (bytes + size > MAX_BYTES) return false
    bytes += size
    return true
  })
  const cut = sections.length - kept.length
  return cut === 0
    ? kept
    : [...kept, `${counted(cut, 'section')} left out for size. The html and json reports have everything.`]
}
