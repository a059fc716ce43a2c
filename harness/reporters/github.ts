import { isAbsolute, relative, sep } from 'node:path'
import type { RunResult } from '../model/result.js'
import type { Reporter } from './destination.js'
import { visible, withoutLogCommands } from './text/escape.js'
import { blockLines } from './text/plain.js'
import { checkTitle, useVerdict } from './view/check.js'
import { conclusionOf } from './view/conclusion.js'
import { coverage } from './view/coverage.js'
import { blocksOf, failureGroups } from './view/failures.js'
import { remarks } from './view/remarks.js'
import { scanActions } from './view/scan-actions.js'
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

/** The verdict comes first, and cells are grouped by cause, because GitHub shows only ten errors of a step. */
function githubReport(run: RunResult, files: Map<string, string>): string {
  const { green, verdict, tally, facts, problem } = summaryOf(run)
  const overview = [
    visible(conclusionOf(run).text),
    ...(problem === null ? [] : [problem]),
    `${tally} (${facts})`,
    ...blockLines(run.check || run.scan ? [] : coverage(run), ''),
  ]
  const failures = failureGroups(run).map((group) => {
    const { lead, subject, headline, size } = group
    const title = `${subject}${size > 1 && subject === lead.id ? ` and ${size - 1} more` : ''}: ${lead.outcome}`
    const lines = [visible(headline), ...blockLines(blocksOf(group), '')]
    return command(lead.ok ? 'warning' : 'error', title, lines, repositoryPath(files.get(lead.id)))
  })
  const notes = blockLines(run.scan ? scanNotes(run) : remarks(run), '')
  return [
    command(green ? 'notice' : 'error', `isomatrix: ${verdict}`, overview),
    ...failures,
    ...scanCommands(run),
    ...(notes.length > 0 ? [command('notice', 'isomatrix: notes', notes)] : []),
    ...checkCommands(run),
  ].join('')
}

function scanCommands(run: RunResult): string[] {
  return scanActions(run).map(({ status, subject, headline, blocks }) =>
    command(status === 'failed' ? 'error' : 'warning', subject, [visible(headline), ...blockLines(blocks, '')]),
  )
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
