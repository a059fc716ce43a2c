import type { CheckSummary, RunResult } from '../../model/result.js'
import { pad, widthOf } from '../text/columns.js'
import { visible, withoutLogCommands } from '../text/escape.js'
import { blockLines, type Layout, paragraph } from '../text/plain.js'
import { checkScope, checkTitle, useVerdict } from '../view/check.js'
import { nearPath } from '../view/explain.js'
import { type FailureGroup, failureGroups } from '../view/failures.js'
import { gridOf } from '../view/grid.js'
import { runtimeDifferences } from '../view/runtimes.js'
import { STATUSES, statusOf } from '../view/status.js'
import { bounds, remarks, summaryOf } from '../view/summary.js'
import { gridLines } from './grid.js'
import { scanSections } from './scan.js'
import type { Terminal } from './terminal.js'

/** The grid, then failures by cause, then the verdict, which comes last so that it stays on the screen. */
export function prettyReport(run: RunResult, terminal: Terminal): string {
  const fitted: Layout = { width: terminal.columns, dim: terminal.dim }
  const layout: Layout = terminal.wraps ? fitted : { ...fitted, width: Number.POSITIVE_INFINITY }
  const sections = run.scan
    ? [...scanSections(run, terminal, layout), verdictLines(run, terminal, layout)]
    : [
        gridLines(gridOf(run), terminal),
        blockLines(bounds(run), '', fitted),
        blockLines(remarks(run), '', layout),
        ...failureGroups(run).map((group) => failureLines(group, terminal, layout)),
        run.check === null ? [] : useLines(run.check, terminal, layout),
        run.check === null ? [] : blockLines(checkScope(run.check), '', layout),
        verdictLines(run, terminal, layout),
      ]
  const differences = blockLines(runtimeDifferences(run), '', layout).map((line) => terminal.bold(line))
  const text = [differences, ...sections].filter((lines) => lines.length > 0).map((lines) => lines.join('\n'))
  return withoutLogCommands(`${text.join('\n\n')}\n`)
}

export function failureLines(
  { lead, headline, blocks }: FailureGroup,
  { paint, bold }: Terminal,
  layout: Layout,
): string[] {
  const status = statusOf(lead)
  const name = `${STATUSES[status].mark} ${lead.id}`
  const joined = paragraph(`${name}   ${headline}`, '', layout.width)
  const title =
    joined.length === 1 ? joined : [...paragraph(name, '', layout.width), ...paragraph(headline, '  ', layout.width)]
  return [...title.map((line) => bold(paint[status](line))), ...blockLines(blocks, '  ', layout)]
}

function useLines(check: CheckSummary, { paint, bold }: Terminal, { width }: Layout): string[] {
  const useWidth = Math.max(0, ...check.uses.map(({ use }) => widthOf(visible(use))))
  const rows = check.uses.flatMap((answer) => {
    const { use, detail } = answer
    const { status, label } = useVerdict(answer)
    const row = paragraph(`${STATUSES[status].mark} ${pad(visible(use), useWidth)}  ${label}`, '', width)
    return [...row.map((line) => paint[status](line)), ...(detail === '' ? [] : paragraph(detail, '    ', width))]
  })
  return [...paragraph(`${checkTitle(check)}, by use:`, '', width).map((line) => bold(line)), ...rows]
}

function verdictLines(run: RunResult, { paint, bold, dim, columns }: Terminal, { width }: Layout): string[] {
  const { green, verdict, tally, facts, problem } = summaryOf(run)
  const colour = !green ? paint.failed : verdict === 'OK' ? paint.passed : paint.unfinished
  const record = run.folder === null ? '' : `, recorded in ${nearPath(run.folder)}`
  return [
    ...(problem === null ? [] : paragraph(problem, '', width)),
    ...paragraph(`${verdict}  ${tally}`, '', columns).map((line) => bold(colour(line))),
    ...paragraph(facts + record, '', width).map((line) => dim(line)),
  ]
}
