import type { CellResult, RunResult } from '../../model/result.js'
import { type Block, groupBy, listed } from './blocks.js'
import { BRIEF, evidence, output } from './evidence.js'
import { explanation, findingOf, repetition } from './explain.js'
import { rateText } from './status.js'

const MAX_SIBLINGS = 20

/** Cells with one cause, told through the one that shows it most often. */
export interface FailureGroup {
  lead: CellResult
  size: number
  /** The cause, the fix, the commands and the other cells. */
  advice: Block[]
  /** The advice, then stacks and output in brief. */
  blocks: Block[]
}

/** Every unexpected cell, and every finding of `check` even if it was expected, grouped by cause. */
export function failureGroups(run: RunResult): FailureGroup[] {
  const cells = run.cells.filter((cell) => !cell.ok || findingOf(cell, run) !== undefined)
  const groups = groupBy(cells, (cell) => findingOf(cell, run) ?? signature(cell))
  return [...groups.values()]
    .map((group) => describeGroup(group, run))
    .sort((a, b) => Number(a.lead.ok) - Number(b.lead.ok))
}

function describeGroup(group: [CellResult, ...CellResult[]], run: RunResult): FailureGroup {
  const share = ({ trials }: CellResult) => trials.unexpected / Math.max(1, trials.total)
  const lead = group.reduce((best, cell) => (share(cell) > share(best) ? cell : best))
  const siblings = group.filter((cell) => cell !== lead).map(siblingLine)
  const hidden = siblings.length > MAX_SIBLINGS ? [`… and ${siblings.length - MAX_SIBLINGS} more`] : []
  const cause = findingOf(lead, run)?.cause ?? lead.cause
  const title = cause === null || cause.code === 'unknown' ? 'Alike in' : 'Same cause in'
  const advice = [
    ...explanation(lead, cause),
    ...repetition(lead, run),
    ...listed(title, [...siblings.slice(0, MAX_SIBLINGS), ...hidden]),
  ]
  return { lead, size: group.length, advice, blocks: [...advice, ...evidence(lead, BRIEF), ...output(lead, BRIEF)] }
}

function siblingLine(cell: CellResult): string {
  if (cell.outcome === 'skipped') return cell.id
  return `${cell.id}   ${cell.outcome}${cell.ok ? ' as expected' : ''} (${rateText(cell)})`
}

/** Without a known cause, cells are alike if they ended the same way in the same place, whichever worker it struck. */
function signature(cell: CellResult): string {
  if (cell.cause !== null && cell.cause.code !== 'unknown') return JSON.stringify([cell.cause.code, cell.cause.remedy])
  const general = (text: string | null) => text?.replace(/\b(worker|pid|process|call|iteration) \d+|0x[\da-f]+/gi, '$1')
  const frames = cell.stacks.find((stack) => stack.state === 'crashed')?.frames ?? []
  const place = frames.find((frame) => /\.node[!+]/.test(frame)) ?? frames[0]
  return JSON.stringify([cell.outcome, cell.signal, cell.phase, general(cell.message), general(cell.mismatch), place])
}
