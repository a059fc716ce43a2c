import { counted } from '../model/quantities.js'
import type { CheckSummary, RunResult } from '../model/result.js'
import { visible, withoutLogCommands } from './text/escape.js'
import { code, fenced, prose } from './text/markdown.js'
import { type Block, said } from './view/blocks.js'
import { checkScope, checkTitle, useVerdict } from './view/check.js'
import { type FailureGroup, failureGroups } from './view/failures.js'
import { type Entry, type Grid, gridOf, laneTable } from './view/grid.js'
import { runtimeDifferences } from './view/runtimes.js'
import { scanActions } from './view/scan-actions.js'
import { scanNotes, scanTable } from './view/scan-table.js'
import { STATUSES, shortText, statusOf } from './view/status.js'
import { bounds, environment, remarks, summaryOf } from './view/summary.js'

/** GitHub drops a job summary of more than 1 MiB. */
const MAX_BYTES = 1_000_000

/** For a job summary or a bug report. */
export function markdownReport(run: RunResult): string {
  const { verdict, tally, facts, problem, counts } = summaryOf(run)
  const legend = counts.map(({ status }) => `${STATUSES[status].mark} ${STATUSES[status].label}`)
  const sections = [
    `## isomatrix: ${verdict}`,
    ...(problem === null ? [] : [`**${problem}**`]),
    ...runtimeDifferences(run).map(blockText),
    `${tally} (${facts})`,
    ...said(environment(run)).map(blockText),
    ...(run.check === null ? [] : checkSections(run.check)),
    ...(run.scan
      ? scanSections(run)
      : [
          ...gridTables(gridOf(run)),
          ...(legend.length > 0 ? [`Marks: ${legend.join(', ')}. k/n: in k of n trials.`] : []),
          ...bounds(run).map(blockText),
          ...failureGroups(run).map(failureSection),
          ...notesSections(remarks(run)),
        ]),
  ]
  return `${withinLimit(sections.map(withoutLogCommands)).join('\n\n')}\n`
}

function checkSections(check: CheckSummary): string[] {
  const rows = check.uses.map((answer) => {
    const { use, detail } = answer
    const { status, label } = useVerdict(answer)
    return [prose(use), `${STATUSES[status].mark} ${label}`, prose(detail)]
  })
  return [
    `### ${code(checkTitle(check))}, by use`,
    table(['use', 'result', 'detail'], rows),
    ...checkScope(check).map(blockText),
  ]
}

function scanSections(run: RunResult): string[] {
  const { uses, rows, legend } = scanTable(run)
  const body = rows.map(({ title, marks, note }) => [
    code(title),
    ...marks.map(({ mark }) => mark),
    note && prose(note),
  ])
  const actions = scanActions(run).flatMap(({ status, subject, headline, blocks }) => [
    `#### ${STATUSES[status].mark} ${code(subject)}: ${prose(headline)}`,
    ...blocks.map(blockText),
  ])
  return [
    ...(rows.length > 0 ? [table(['package', ...uses, 'note'], body), legend.join(' · ')] : []),
    ...(actions.length > 0 ? ['### What to do', ...actions] : []),
    ...notesSections(scanNotes(run)),
  ]
}

/** A table for each backend. */
function gridTables(grid: Grid): string[] {
  const text = (entry: Entry | undefined) => {
    if (entry === undefined) return ''
    const marked = `${STATUSES[statusOf(entry.result)].mark} ${shortText(entry.result)}`
    return entry.result?.ok ? marked : `**${marked}**`
  }
  return grid.lanes.map((lane) => {
    const { across, rows } = laneTable(grid, lane)
    const body = rows.map(({ name, entries }) => [code(name), ...entries.map(text)])
    return table([lane, ...across].map(code), body)
  })
}

function failureSection({ lead, headline, blocks }: FailureGroup): string {
  const title = `### ${STATUSES[statusOf(lead)].mark} ${code(lead.id)}`
  return [title, prose(headline), ...blocks.map(blockText)].join('\n\n')
}

function notesSections(notes: Block[]): string[] {
  return notes.length > 0 ? ['### Notes', ...notes.map(blockText)] : []
}

function blockText(block: Block): string {
  switch (block.kind) {
    case 'text':
      return block.label === undefined ? prose(block.text) : `**${prose(block.label)}:** ${prose(block.text)}`
    case 'command':
      return `**${block.label}:**\n\n${fenced(block.words.join(' '), 'sh')}`
    case 'listing':
      return `${prose(block.title)}:\n\n${fenced(block.lines.map(visible).join('\n'), 'text')}`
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
