import { isAbsolute, relative, sep } from 'node:path'
import type { RunResult } from '../model/result.js'
import type { Reporter } from './destination.js'
import { visible, withoutLogCommands } from './text/escape.js'
import { blockLines } from './text/plain.js'
import { blocksOf } from './view/cards.js'
import { checkTitle, useVerdict } from './view/check.js'
import { closingOf } from './view/closing.js'
import { conclusionOf } from './view/conclusion.js'
import { coverage } from './view/coverage.js'
import { remarks } from './view/remarks.js'
import { cardsOf } from './view/scan-actions.js'
import { scanNotes } from './view/scan-table.js'
import { summaryOf } from './view/summary.js'
import { versionBlocks } from './view/versions.js'

/** Workflow commands that GitHub Actions shows as annotations, on the workload's file where that is known. */
export function githubReporter(): Reporter {
  const files = new Map<string, string>()
  return {
    listen(event) {
      if (event.type === 'run-start') for (const { id, workload } of event.cells) files.set(id, workload.file)
    },
    render: (run) => githubReport(run, files),
  }
}

/** The verdict comes first, and a finding is one annotation for all its cells, because GitHub shows only ten errors of a step. */
function githubReport(run: RunResult, files: Map<string, string>): string {
  const { green, verdict, tally, facts, problem } = summaryOf(run)
  const overview = [
    visible(conclusionOf(run).text),
    ...(problem === null ? [] : [problem]),
    `${visible(closingOf(run) ?? tally)} (${facts})`,
    ...blockLines(run.check || run.scan ? [] : coverage(run), ''),
  ]
  const cards = cardsOf(run).map((card) => {
    const { status, subject, headline, finding, cells: [lead, ...rest] = [] } = card
    const more = rest.length > 0 && subject === lead?.id ? ` and ${rest.length} more` : ''
    const title = lead ? `${subject}${more}: ${(finding?.example ?? lead).outcome}` : subject
    const lines = [visible(headline), ...blockLines(blocksOf(card), '')]
    return command(status === 'failed' ? 'error' : 'warning', title, lines, repositoryPath(lead && files.get(lead.id)))
  })
  const notes = blockLines(run.scan ? scanNotes(run) : remarks(run), '')
  return [
    command(green ? 'notice' : 'error', `isomatrix: ${verdict}`, overview),
    ...cards,
    ...(notes.length > 0 ? [command('notice', 'isomatrix: notes', notes)] : []),
    ...checkCommands(run),
  ].join('')
}

function checkCommands(run: RunResult): string[] {
  const { check } = run
  if (check === null) return []
  const uses = check.uses.map((answer) => visible(`${answer.use}: ${useVerdict(answer).label}. ${answer.detail}`))
  const lines = [...uses, ...blockLines([...versionBlocks(check), ...coverage(run)], '')]
  return [command(check.callsTested ? 'notice' : 'warning', `${checkTitle(check)}, by use`, lines)]
}

function command(level: 'error' | 'warning' | 'notice', title: string, lines: string[], file?: string): string {
  const property = (value: string) => withoutLogCommands(visible(value)).replace(/[%:,]/g, encodeURIComponent)
  const message = withoutLogCommands(lines.join('\n')).replace(/[%\n]/g, encodeURIComponent)
  return `::${level} ${file === undefined ? '' : `file=${property(file)},`}title=${property(title)}::${message}\n`
}

function repositoryPath(file: string | undefined): string | undefined {
  if (file === undefined) return undefined
  const path = relative(process.env.GITHUB_WORKSPACE ?? process.cwd(), file)
  const parts = path.split(sep)
  return isAbsolute(path) || parts.includes('..') || parts.includes('node_modules') ? undefined : parts.join('/')
}
