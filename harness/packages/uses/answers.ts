// The answer for each use, as a pure function of one target's cells.

import { faultCount } from '../../diagnose/rates.js'
import { groupBy } from '../../model/collections.js'
import { conditionOf } from '../../model/condition.js'
import { MODE_NAMES, MODES } from '../../model/modes.js'
import { hasNotice } from '../../model/notices.js'
import { counted, someOf } from '../../model/quantities.js'
import type { CellResult, UseAnswer } from '../../model/result.js'
import { LOAD } from '../../model/target.js'
import { USE_IDS, USES, type UseId } from '../../model/uses.js'
import {
  canCountAgainst,
  type EffectOnUse,
  effectOn,
  type JudgedFault,
  modeOf,
  modesNeededBy,
} from '../../verdict/effect-on-use.js'

type Planned = Pick<CellResult, 'mode' | 'workload'> & {
  /** Whether the workload is a project's tests, under their own runner. */
  isTests?: boolean
}

/** A cell's result, with the faults of every way in which its trials failed. */
export interface JudgedCell extends Planned, Pick<CellResult, 'trials' | 'sweep' | 'codedNotices'> {
  faults: JudgedFault[]
}

/** The workloads whose trials say nothing about the target, each with the reason, such as `never loaded the target`. */
export type Untested = Map<string, string>

/** What the cells mean for each way that people run code. `planned` also holds the cells that got no result. */
export function answerUses(
  cells: JudgedCell[],
  planned: Planned[],
  untested: Untested = new Map(),
  ids: readonly UseId[] = USE_IDS,
): UseAnswer[] {
  return ids.map((id) => {
    const counting = withEffect(id, 'counts', cells)
    const hidden = withEffect(id, 'hidden', cells)
    const condition = conditionOf(counting.flatMap(({ faults }) => faults))
    const rest = withoutFaults(id, cells, planned, untested)
    const exitNotes = counting.length > 0 ? exitNotesOf(id, counting) : []
    // A condition must not read as if all else had been cleared.
    const isUncleared = condition !== null && rest.verdict === 'not-tested'
    const hiddenNotes = hidden.length > 0 ? [describeHidden(id, hidden)] : []
    const details =
      counting.length > 0
        ? [describeFaults(counting, workloadsOf(planned)), ...exitNotes, ...(isUncleared ? [rest.detail] : [])]
        : [...(rest.loadsOnly ? ['loads cleanly'] : []), rest.detail]
    const verdict = counting.length > 0 ? 'faults' : rest.verdict
    const isNews = (isUncleared || verdict === 'not-tested') && !rest.loadsOnly
    const notes = [...exitNotes, ...(isNews ? [rest.detail] : []), ...hiddenNotes]
    return { id, use: USES[id].title, verdict, condition, detail: [...details, ...hiddenNotes].join('; '), notes }
  })
}

/** The cells that have such faults, with only those faults. */
function withEffect(use: UseId, effect: EffectOnUse, cells: JudgedCell[]): JudgedCell[] {
  return cells
    .map((cell) => ({ ...cell, faults: cell.faults.filter((fault) => effectOn(use, cell.mode, fault) === effect) }))
    .filter(({ faults }) => faults.length > 0)
}

/** The answer if no fault counts against the use. */
function withoutFaults(
  use: UseId,
  cells: JudgedCell[],
  planned: Planned[],
  untested: Untested,
): Pick<UseAnswer, 'verdict' | 'detail'> & { loadsOnly?: true } {
  const workloads = workloadsOf(planned)
  const notTested = (detail: string) => ({ verdict: 'not-tested', detail }) as const
  const calling = workloads.filter((name) => name !== LOAD)
  const candidates = calling.length > 0 ? calling : workloads
  if (candidates.every((name) => untested.has(name)))
    return notTested(candidates.map((name) => `"${name}" ${untested.get(name)}`).join(', '))

  const isEvidence = ({ mode, workload }: Planned) => canCountAgainst(use, mode) && !untested.has(workload)
  const ran = cells.filter((cell) => isEvidence(cell) && trialsRun(cell) > 0)
  const skipped = cells.filter((cell) => isEvidence(cell) && cell.trials.outcomes.skipped && !ran.includes(cell))
  const isIn = (list: Planned[], one: Planned) =>
    list.some(({ mode, workload }) => mode === one.mode && workload === one.workload)
  // A needed mode must run. Any other may be left out or skipped, but must not be left without a result.
  const tests = workloadsOf(planned.filter(({ isTests }) => isTests))
  const needs = (workload: string) => modesNeededBy(use, tests.includes(workload))
  const needed = MODE_NAMES.flatMap((mode) =>
    workloads.flatMap((workload) => (needs(workload).includes(mode) ? { mode, workload } : [])),
  )
  const [gap] = cells.filter((cell) => tests.includes(cell.workload) && isIn(needed, cell)).flatMap(gapOfTests)
  if (gap !== undefined) return notTested(gap)
  const wanted = [...needed, ...planned.filter((cell) => !isIn(skipped, cell))].filter(isEvidence)
  const missing = wanted.filter((cell) => !isIn(ran, cell))
  if (missing.length > 0) return notTested(`no result for ${inWords(missing)}`)
  if (calling.length === 0) return { ...notTested('calls not tested'), loadsOnly: true }
  const unjudged = ran.filter((cell) => hasNotice(cell, 'growth-not-judged'))
  if (unjudged.length > 0) return notTested(`too few workers ran to rule out a leak; raise --timeout`)

  const calls = (list: JudgedCell[]) => list.filter(({ workload }) => workload !== LOAD)
  const trials = sum(calls(ran).map((cell) => trialsRun(cell) - (cell.trials.betweenCalls ?? 0)))
  const unrun = calls(skipped).length > 0 ? `; skipped: ${modesOf(calls(skipped))}` : ''
  return { verdict: 'no-faults-seen', detail: `0 of ${trials} trials in ${modesOf(calls(ran))}${unrun}` }
}

/** Why a cell of tests gave no whole answer. No other mode stops their workers, so a sweep must have got to its end. */
function gapOfTests(cell: JudgedCell): string[] {
  const { trials, sweep } = cell
  if (trials.outcomes.skipped)
    return [
      hasNotice(cell, 'runner-lacks-mode') ? 'the test runner has no vm contexts' : `no result for ${inWords([cell])}`,
    ]
  if (!sweep?.sites.cut) return []
  return [`a stop at ${counted(sweep.sites.cut, 'place')} was left untried; add --mode stop-sweep`]
}

/** Such as `threads 3 of 4, sequential 5 of 5 (loading only)`, with the most easily met faults first. */
function describeFaults(faulty: JudgedCell[], workloads: string[]): string {
  const easiest = conditionOf(faulty.flatMap(({ faults }) => faults))
  const rank = (cell: JudgedCell) => 2 * Number(conditionOf(cell.faults) !== easiest) + Number(cell.workload === LOAD)
  const scopeOf = ({ workload }: JudgedCell) => (workload === LOAD && workloads.length > 1 ? ' (loading only)' : '')
  const own = faulty.filter(({ mode, faults }) => faults.some((fault) => modeOf(mode, fault) === mode))
  const groups = groupBy(
    own.toSorted((a, b) => rank(a) - rank(b)),
    (cell) => cell.mode + scopeOf(cell),
  )
  const rates = [...groups.values()].map((cells) => {
    const sites = cells.flatMap(({ sweep }) => (sweep?.sites.fatal ? sweep.sites : []))
    const [fatal, stopped] = [sum(sites.map((each) => each.fatal)), sum(sites.map((each) => each.stopped))]
    if (fatal > 0) return `${cells[0].mode} ${fatal} of ${stopped} sites${scopeOf(cells[0])}`
    const faults = sum(cells.map(({ trials }) => faultCount(trials.outcomes)))
    return `${cells[0].mode} ${faults} of ${sum(cells.map(({ trials }) => trials.total))}${scopeOf(cells[0])}`
  })
  return rates.join(', ') || MODES.serial.summary
}

function exitNotesOf(use: UseId, faulty: JudgedCell[]): string[] {
  const { exitNote } = USES[use]
  const isAtExit = faulty.every(({ faults }) => faults.every(({ phase }) => phase === 'exit'))
  return exitNote && isAtExit ? [exitNote] : []
}

function describeHidden(use: UseId, cells: JudgedCell[]): string {
  const outcomes = [...new Set(cells.flatMap(({ faults }) => faults.map(({ outcome }) => outcome)))]
  return `a fault at exit (${outcomes.join(', ')}) is hidden here, since workers are ${USES[use].ending}`
}

/** Trials that ran the workload. Skips and the harness's own errors did not. */
function trialsRun({ trials: { outcomes } }: JudgedCell): number {
  return (outcomes.passed ?? 0) + faultCount(outcomes)
}

const workloadsOf = (cells: Planned[]): string[] => [...new Set(cells.map(({ workload }) => workload))]

const modesOf = (cells: Planned[]): string => [...new Set(cells.map(({ mode }) => mode))].join(', ')

const inWords = (cells: Planned[]): string => someOf([...new Set(cells.map(({ mode }) => MODES[mode].summary))], 3)

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0)
}
