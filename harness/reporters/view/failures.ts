import { groupBy } from '../../model/collections.js'
import { counted, someOf } from '../../model/quantities.js'
import type { Cause, CellResult, RunResult } from '../../model/result.js'
import { USES } from '../../model/uses.js'
import { bearingOn } from '../../verdict/bearing.js'
import { byCulprit, crashInTest } from './answer.js'
import { type Block, listed, said } from './blocks.js'
import { useName } from './check.js'
import { evidence, generalised, output } from './evidence.js'
import { causeBlocks, explains, explanation, type Finding, repetition } from './explain.js'
import { framesOf, isInAddon, RUST_RUNTIME } from './frames.js'
import { cellName, isLoading, packageName, withPackages } from './names.js'
import { BRIEF } from './room.js'
import { ending, headline, rateText, shortRate, statusOf } from './status.js'
import { fatalStops } from './sweep.js'

const MAX_SIBLINGS = 20

/** Cells that failed for one cause. The report shows `lead`, the clearest case, in full and only lists the rest. */
export interface FailureGroup {
  lead: CellResult
  finding: Finding | undefined
  cause: Cause | null
  /** What failed: a cell, or in a check its culprit, or under `exec` the program. */
  subject: string
  headline: string
  size: number
  /** Who, when, what to do, the cause, and where it was seen. */
  advice: Block[]
  /** The commands that show it again on this machine. */
  again: Block[]
  /** Stacks and output in brief. */
  evidence: Block[]
}

export const blocksOf = (group: FailureGroup): Block[] => [...group.advice, ...group.again, ...group.evidence]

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
  const rank = ({ lead, cause }: FailureGroup) =>
    8 * Number(lead.ok) +
    // A test that merely failed comes after a crash or a hang.
    4 * Number(lead.mode === 'command' && lead.outcome === 'exited') +
    2 * Number(Boolean(cause?.condition)) +
    // An unexplained failure is often one more symptom of an explained one.
    Number(cause?.code === 'unknown')
  return [...found, ...alike].sort((a, b) => rank(a) - rank(b)).map(withoutRepeats)
}

function describeGroup(
  lead: CellResult,
  rest: CellResult[],
  finding: Finding | undefined,
  run: RunResult,
): FailureGroup {
  const cause = finding?.cause ?? lead.cause
  const group = { lead, finding, cause, size: rest.length + 1, again: repetition(lead, run, finding) }
  if (finding !== undefined && !explains(finding, lead)) {
    // The cell presents a trial with another cause, so its rate, stacks and output would mislead here.
    const where = someOf(
      [lead, ...rest].map((cell) => cellName(cell, run)),
      MAX_SIBLINGS,
    )
    return {
      ...group,
      subject: lead.id,
      headline: `some trials ${finding.cause.suspected ? 'may also' : 'also'} show ${finding.cause.code}`,
      advice: withPackages([...causeBlocks(finding.cause), ...said(where, 'Seen in')], run),
      evidence: [],
    }
  }
  const cells = finding ? [...affected([lead, ...rest], run), seenIn([lead, ...rest], run)] : siblings(rest, cause)
  return {
    ...group,
    ...titleOf(lead, finding, run),
    advice: withPackages([...explanation(lead, cause), ...cells], run),
    evidence: withPackages([...evidence(lead, BRIEF), ...output(lead, BRIEF)], run),
  }
}

function titleOf(lead: CellResult, finding: Finding | undefined, run: RunResult) {
  if (finding && lead.culprit) return { subject: packageName(lead.culprit), headline: ending(lead) }
  const isExec = lead.mode === 'command' && run.cells.length === 1 && lead.id === `default/command/${lead.workload}`
  if (!isExec) return { subject: lead.id, headline: headline(lead) }
  const inTest = crashInTest(lead)
  const rate = lead.trials.total > 1 ? ` (${rateText(lead).replace('trial', 'run')})` : ''
  return inTest
    ? { subject: inTest.runner, headline: `crashed with ${inTest.signal} ${inTest.when}${rate}` }
    : { subject: lead.workload, headline: `${ending(lead)}${rate}` }
}

/** With one finding that fails the run, the table of uses already says this. */
function affected(cells: CellResult[], { check, cells: all }: RunResult): Block[] {
  const failing = check?.findings.filter((finding) => all.some(({ id, ok }) => !ok && finding.cells.includes(id)))
  if (!check || !failing || failing.length < 2) return []
  const uses = check.uses.filter(
    ({ id }) =>
      id && id in USES && cells.some(({ mode, faults }) => faults.some((one) => bearingOn(id, mode, one) === 'counts')),
  )
  return said(uses.map(useName).join(', '), 'Affects')
}

/** A mode's two workloads are added up, and it is said if loading alone is enough. */
function seenIn(cells: CellResult[], run: RunResult): Block {
  const byMode = groupBy(cells, (cell) => cellName(cell, run).replace(', loading only', ''))
  const modes = [...byMode].map(([name, same]) => `${name} ${shortRate(same)}`)
  const isInLoading = cells.some((cell) => isLoading(cell) && !cell.cause?.condition) && run.check?.callsTested
  const text = `${someOf(modes, MAX_SIBLINGS)}.${isInLoading ? ' Loading the package is enough.' : ''}`
  return { kind: 'text', label: 'Seen in', text }
}

function siblings(rest: CellResult[], cause: Cause | null): Block[] {
  const lineOf = (cell: CellResult) =>
    cell.outcome === 'skipped' ? cell.id : `${cell.id}   ${cell.outcome} (${rateText(cell)})`
  return listed(cause === null || cause.code === 'unknown' || cause.suspected ? 'Alike in' : 'Same cause in', [
    ...rest.slice(0, MAX_SIBLINGS).map(lineOf),
    ...(rest.length > MAX_SIBLINGS ? [`… and ${counted(rest.length - MAX_SIBLINGS, 'more cell')}`] : []),
  ])
}

/** A fault that does not fail the run, and has the cause of an earlier finding, only says what is new. */
function withoutRepeats(group: FailureGroup, index: number, all: FailureGroup[]): FailureGroup {
  const { lead, cause } = group
  if (statusOf(lead) !== 'excused' || cause === null || cause.code === 'unknown') return group
  const isRepeat = all
    .slice(0, index)
    .some((other) => other.cause?.code === cause.code && other.cause.remedy === cause.remedy)
  if (!isRepeat) return group
  const advice = [...said(lead.excused, 'Does not fail the run'), ...fatalStops(lead)]
  return {
    ...group,
    finding: undefined,
    headline: `has the same fault (${cause.code}) in another place`,
    advice,
    again: group.again.slice(-1),
    evidence: [],
  }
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
