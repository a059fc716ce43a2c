// The body of a report: a card for each finding, and for each failed cell that no finding accounts for.

import { groupBy, sum } from '../../model/collections.js'
import type { Finding } from '../../model/finding.js'
import { MODES } from '../../model/modes.js'
import { counted, someOf } from '../../model/quantities.js'
import type { CellResult, RunResult } from '../../model/result.js'
import type { Fault } from '../../model/trial.js'
import { effectOn } from '../../verdict/effect-on-use.js'
import { isFault } from '../../verdict/facts.js'
import { adviceOn } from './advice.js'
import { repetition } from './again.js'
import { type Block, command, detail, listed, local, said } from './blocks.js'
import { useName } from './check.js'
import { evidence } from './evidence.js'
import { fixSearchBlocks } from './fix-search.js'
import { cellName, installedIn, isLoading, nearPath, packageName, withPackages } from './names.js'
import { BRIEF } from './room.js'
import { asForeseen, crashInTest, ending, expectationText, headline, inWords, rateText, type Status } from './status.js'
import { isOnlyUnawaited, unawaitedTitle } from './unawaited.js'

const MAX_CELLS = 20
const MAX_MODES = 4

export interface Card {
  status: Status
  /** What failed: a cell, a package, or under `exec` the program. */
  subject: string
  headline: string
  advice: Block[]
  /** The commands that show it again on this machine. */
  again?: Block[]
  /** Stacks and output in brief. */
  evidence?: Block[]
  /** The cells that it is about, the clearest first. A card about a scan's package has none. */
  cells?: Cells
  finding?: Finding
}

type Cells = [CellResult, ...CellResult[]]
export type CellCard = Card & { cells: Cells }

export const blocksOf = ({ advice, again = [], evidence = [] }: Card): Block[] => [...advice, ...again, ...evidence]

/** Outside a check, a fault that the config expects is only a remark. */
export const shownFindings = ({ findings, check }: RunResult): Finding[] =>
  findings.filter(({ standing }) => check !== null || standing !== 'expected')

export function failureCards(run: RunResult): CellCard[] {
  const found = shownFindings(run).flatMap((finding) => {
    const [lead, ...rest] = cellsOf(finding, run.cells)
    return lead === undefined ? [] : findingCard(finding, [lead, ...rest], run)
  })
  // One missing tool or forbidden skip can fail hundreds of cells in the same words.
  const others = groupBy(unexplained(run.cells, run.findings), (cell) => `${ending(cell)} ${cell.mismatch}`)
  const cards = [...found, ...[...others.values()].map((cells) => cellCard(cells, run))]
  return cards.sort((a, b) => Number(b.status === 'failed') - Number(a.status === 'failed'))
}

export const cellsOf = ({ cells: ids }: Finding, cells: CellResult[]): CellResult[] =>
  ids.flatMap((id) => cells.filter((cell) => cell.id === id))

export const findingsIn = ({ id }: CellResult, findings: Finding[]): Finding[] =>
  findings.filter(({ cells }) => cells.includes(id))

/** The cells that fail for something other than a finding, such as an error of the harness or a fault that did not come. */
export const unexplained = (cells: CellResult[], findings: Finding[]): CellResult[] =>
  cells.filter(
    (cell) => !cell.ok && !(isFault(cell) && findingsIn(cell, findings).some(({ standing }) => standing === 'new')),
  )

const statusOfFinding = ({ standing }: Finding): Status =>
  standing === 'new' ? 'failed' : standing === 'excused' ? 'excused' : 'expected'

/** How it ended and how often in this cell. */
export const headlineIn = (finding: Finding, cell: CellResult, name?: typeof inWords): string =>
  `${ending(finding.example, asForeseen(finding.standing), name)} (${rateIn(finding, cell)})`

/** How a cell differs from what its config expects. */
export function expectationOf({ ok, outcome, expected, mismatch }: CellResult): Block[] {
  if (outcome === 'skipped') return said(ok ? null : 'A skip counts as a failure under --no-skips.')
  return [
    ...said(mismatch, 'Not as expected'),
    ...said(expected.outcome === 'passed' ? null : expectationText(expected), 'Expected'),
  ]
}

/** With its cause known, a dependency's stacks are of use only to its maintainer, who gets them in a bug report. */
export const isSettled = ({ cause, culprit, example }: Finding): boolean =>
  cause?.suspected === false && installedIn(culprit?.binary ?? '') !== null && example.stacks.length > 0

function findingCard(finding: Finding, cells: Cells, run: RunResult): CellCard {
  const [lead, ...rest] = cells
  // A check also says where to start if no cause is known.
  const cause = finding.cause ?? run.check?.findings.find(({ signature }) => signature === finding.signature)?.cause
  const elsewhere = rest.map((cell) => `${cell.id}   ${rateIn(finding, cell)}`)
  const isBrief = run.check !== null && isSettled(finding)
  const places = run.check
    ? [...affected(finding, cells, run), ...detail(seenIn(finding, cells, run), isBrief)]
    : alsoIn(elsewhere)
  const again = repetition(lead, run, finding, isBrief || isExec(run))
  return {
    status: statusOfFinding(finding),
    ...titleOf(finding, lead, run),
    advice: withPackages(
      [...adviceOn(finding, cause), ...fixSearchBlocks(finding, run.folder), ...expectationOf(lead), ...places],
      run,
    ),
    again: isOnlyUnawaited(finding) ? [] : [...again, ...bugReport(finding, run)],
    evidence: withPackages(evidence(finding.example, BRIEF, finding.cause), run),
    cells,
    finding,
  }
}

/** The Markdown report has what a maintainer needs, their fix included. */
function bugReport({ culprit, blame, fails }: Finding, { folder }: RunResult): Block[] {
  if (!fails || folder === null || blame.on !== 'package' || installedIn(culprit?.binary ?? '') === null) return []
  return local(
    command('Text for a bug report', ['npx', 'isomatrix', 'report', nearPath(folder), '--reporter', 'markdown']),
  )
}

function cellCard(cells: Cells, run: RunResult): CellCard {
  const [lead, ...rest] = cells
  return {
    status: 'failed',
    subject: subjectOf(lead, run),
    headline: headline(lead),
    advice: [
      ...expectationOf(lead),
      ...local(said(lead.keptFolder, 'Working folder')),
      ...alsoIn(rest.map(({ id }) => id)),
    ],
    again: repetition(lead, run),
    evidence: withPackages(evidence(lead, BRIEF), run),
    cells,
  }
}

const isExec = ({ cells: [cell, other] }: RunResult): boolean =>
  !other && cell?.backend === 'default' && MODES[cell.mode].runsCommand === true

const subjectOf = (cell: CellResult, run: RunResult): string =>
  run.check ? `The test with ${cellName(cell, run)}` : cell.id

function titleOf(finding: Finding, lead: CellResult, run: RunResult): Pick<Card, 'subject' | 'headline'> {
  const foreseen = asForeseen(finding.standing)
  const end = ending(finding.example, foreseen, inWords)
  if (run.check && finding.culprit) return { subject: packageName(finding.culprit), headline: end }

  const runs = rateIn(finding, lead).replace('trial', 'run')
  const unawaited = unawaitedTitle(
    finding,
    isExec(run)
      ? lead.trials.total > 1
        ? ` (${runs})`
        : ''
      : ` (${runs} ${run.check ? 'with' : 'of'} ${cellName(lead, run)})`,
  )
  if (unawaited) return unawaited
  if (!isExec(run)) return { subject: subjectOf(lead, run), headline: run.check ? end : headlineIn(finding, lead) }
  const inTest = crashInTest(finding.example)
  const rate = lead.trials.total > 1 ? ` (${runs})` : ''
  if (finding.culprit && finding.example.faults[0]?.load && finding.outcome === null)
    return {
      subject: packageName(finding.culprit),
      headline: `could not load its binary, and ${lead.workload} failed${rate}`,
    }
  return inTest
    ? { subject: inTest.runner, headline: `crashed${foreseen} with ${inTest.signal} ${inTest.when}${rate}` }
    : { subject: lead.workload, headline: `${end}${rate}` }
}

const isOf = ({ signature, symptoms }: Finding, fault: Fault): boolean =>
  [signature, ...symptoms].includes(fault.signature)

/** A cell keeps the faults of one trial, so the example stands in if that trial had none of this finding's. */
function faultsIn(finding: Finding, cell: CellResult): Fault[] {
  const own = cell.faults.filter((fault) => isOf(finding, fault))
  return own.length > 0 ? own : finding.example.faults
}

/** A cell's sweep with only this finding's stops. Undefined if it has none of them. */
function sweepIn(finding: Finding, { sweep }: CellResult): CellResult['sweep'] {
  const faults = sweep?.faults.filter((stop) => stop.faults.some((fault) => isOf(finding, fault))) ?? []
  if (sweep === undefined || faults.length === 0) return undefined
  const fatal = Math.min(sweep.sites.fatal, sum(faults.map(({ sites }) => sites)))
  return { ...sweep, faults, sites: { ...sweep.sites, fatal } }
}

const rateIn = (finding: Finding, cell: CellResult): string =>
  rateText({ ...cell, sweep: sweepIn(finding, cell) }, finding.counts[cell.id])

/** With one finding that fails the run, the table of uses already says this. */
function affected(finding: Finding, cells: Cells, { check, findings }: RunResult): Block[] {
  if (!check || findings.filter(({ fails }) => fails).length < 2) return []
  const uses = check.uses.filter(({ id }) =>
    cells.some((cell) => faultsIn(finding, cell).some((fault) => effectOn(id, cell.mode, fault) === 'counts')),
  )
  return said(uses.map(useName).join(', '), 'Affects')
}

/** A mode's two workloads are added up, and it is said if loading alone is enough. */
function seenIn(finding: Finding, cells: Cells, run: RunResult): Block[] {
  const modes = [...groupBy(cells, (cell) => cellName(cell, run).replace(', loading only', ''))].map(([name, same]) => {
    const sites = same.flatMap((cell) => sweepIn(finding, cell)?.sites ?? [])
    return sites.length > 0
      ? `${name} (${sum(sites.map(({ fatal }) => fatal))} of ${sum(sites.map(({ stopped }) => stopped))})`
      : `${name} (${sum(same.map(({ id }) => finding.counts[id] ?? 0))} of ${sum(same.map(({ trials }) => trials.total))})`
  })
  const isPlain = (cell: CellResult) => faultsIn(finding, cell).some(({ condition }) => !condition)
  const isInLoading = run.check?.callsTested && cells.some((cell) => isLoading(cell) && isPlain(cell))
  return said(`${someOf(modes, MAX_MODES)}.${isInLoading ? ' Loading the package is enough.' : ''}`, 'Seen with')
}

function alsoIn(lines: string[]): Block[] {
  const more = lines.length > MAX_CELLS ? [`… and ${counted(lines.length - MAX_CELLS, 'more cell')}`] : []
  return listed('Also in', [...lines.slice(0, MAX_CELLS), ...more])
}
