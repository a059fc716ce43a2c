import { groupBy } from '../../model/collections.js'
import type { CellResult, RunResult } from '../../model/result.js'
import { byCulprit } from './answer.js'
import { type Block, listed } from './blocks.js'
import { evidence, generalised, output } from './evidence.js'
import { causeBlocks, explains, explanation, type Finding, repetition } from './explain.js'
import { framesOf, isInAddon } from './frames.js'
import { BRIEF } from './room.js'
import { headline, rateText } from './status.js'

const MAX_SIBLINGS = 20
/** Every panic and abort of a Rust addon ends in these functions, so they do not tell one crash from another. */
const RUST_RUNTIME = /^<?(std|core|alloc|__rustc)::|^_*rust_/

/** Cells that failed for one cause. The report shows `lead`, the clearest case, in full and only lists the rest. */
export interface FailureGroup {
  lead: CellResult
  headline: string
  size: number
  /** The cause, the fix, the commands and the other cells. */
  advice: Block[]
  /** The advice, then stacks and output in brief. */
  blocks: Block[]
}

/** Every finding of `check`, even if it was expected, and every other unexpected cell, grouped by cause. */
export function failureGroups(run: RunResult): FailureGroup[] {
  // A scan's report speaks of packages, and not of cells.
  if (run.scan) return []
  const findings = run.check?.findings ?? []
  const found = findings.flatMap((finding) => {
    const [lead, ...rest] = finding.cells.flatMap((id) => run.cells.filter((cell) => cell.id === id))
    return lead === undefined ? [] : describeGroup(lead, rest, finding, run)
  })
  const others = run.cells.filter((cell) => !cell.ok && !findings.some(({ cells }) => cells.includes(cell.id)))
  const share = ({ trials }: CellResult) => trials.unexpected / Math.max(1, trials.total)
  const alike = [...groupBy(others.flatMap(byCulprit), signature).values()].map((group) => {
    const [lead, ...rest] = group.sort((a, b) => share(b) - share(a))
    return describeGroup(lead, rest, undefined, run)
  })
  return [...found, ...alike].sort((a, b) => Number(a.lead.ok) - Number(b.lead.ok))
}

function describeGroup(
  lead: CellResult,
  rest: CellResult[],
  finding: Finding | undefined,
  run: RunResult,
): FailureGroup {
  const size = rest.length + 1
  const cause = finding?.cause ?? lead.cause
  const siblings = (lineOf: (cell: CellResult) => string) =>
    listed(cause === null || cause.code === 'unknown' || cause.suspected ? 'Alike in' : 'Same cause in', [
      ...rest.slice(0, MAX_SIBLINGS).map(lineOf),
      ...(rest.length > MAX_SIBLINGS ? [`… and ${rest.length - MAX_SIBLINGS} more`] : []),
    ])
  if (finding !== undefined && !explains(finding, lead)) {
    // The cell presents a trial with another cause, so its rate, stacks and output would mislead here.
    const advice = [...causeBlocks(finding.cause), ...repetition(lead, run, finding), ...siblings(({ id }) => id)]
    return {
      lead,
      size,
      headline: `some trials ${finding.cause.suspected ? 'may also' : 'also'} show ${finding.cause.code}`,
      advice,
      blocks: advice,
    }
  }
  const advice = [...explanation(lead, cause), ...repetition(lead, run, finding), ...siblings(siblingLine)]
  return {
    lead,
    size,
    headline: headline(lead),
    advice,
    blocks: [...advice, ...evidence(lead, BRIEF), ...output(lead, BRIEF)],
  }
}

function siblingLine(cell: CellResult): string {
  if (cell.outcome === 'skipped') return cell.id
  return `${cell.id}   ${cell.outcome}${cell.ok && !cell.excused ? ' as expected' : ''} (${rateText(cell)})`
}

/** Without a known cause, cells are alike if they ended the same way in the same place, whichever worker it struck. */
function signature(cell: CellResult): string {
  if (cell.cause !== null && cell.cause.code !== 'unknown')
    return JSON.stringify([cell.cause.code, cell.cause.remedy, cell.culprit?.package])
  return JSON.stringify([
    cell.outcome,
    cell.signal,
    generalised(`${cell.message} ${cell.mismatch}`),
    crashSite(cell),
    cell.culprit?.package,
  ])
}

/** The addon's two innermost functions, or else the innermost frame. Two places in one function count as the same. */
function crashSite({ stacks }: CellResult): string[] {
  const crashed = stacks.find((stack) => stack.state === 'crashed')
  const frames = crashed === undefined ? [] : framesOf(crashed)
  const own = frames.filter((frame) => isInAddon(frame) && !RUST_RUNTIME.test(frame.function))
  const site = own.length > 0 ? own.slice(0, 2) : frames.slice(0, 1)
  return site.map((frame) => (frame.function === '' ? frame.text : `${frame.library}!${frame.function}`))
}
