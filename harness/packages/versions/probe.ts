// Tests one version for the finding that a search follows.

import { type ExtraTrialRunner, repeatUntil } from '../../diagnose/extra-trials.js'
import type { Cell } from '../../model/cell.js'
import { MODES } from '../../model/modes.js'
import { noticeText } from '../../model/notices.js'
import { FULL_BUDGETS, type SweepBudget } from '../../model/sweep.js'
import type { TrialResult } from '../../model/trial.js'
import type { Judgement, Trail } from '../../model/versions.js'
import { isFault } from '../../verdict/facts.js'
import type { PreparedCheck } from '../check/prepare.js'
import { hardness, showsFault } from './trail.js'

/** A fault that needs more trials than this is too rare to be called gone, unless `--repeat` allows them. */
const MOST_TRIALS = 500
/** How many trials may be spent on each one that tells. */
const MOST_TRIES = 4

/** A version is clean only if every cell of the trail had all its trials there, and none showed the fault. */
export async function probe(prepared: PreparedCheck, trail: Trail, runner: ExtraTrialRunner): Promise<Judgement> {
  const judgements: Judgement[] = []
  for (const step of trail.cells) {
    const judgement = await probeCell(prepared, step, trail, runner)
    if (judgement.verdict === 'faults') return judgement
    judgements.push(judgement)
  }
  const clean = { verdict: 'no-faults-seen', detail: judgements.map(({ detail }) => detail).join(', ') } as const
  return judgements.find(({ verdict }) => verdict === 'not-tested') ?? clean
}

async function probeCell(
  { cells, untested, throwing, notices }: PreparedCheck,
  { id, trials: needed }: Trail['cells'][number],
  { condition, others }: Trail,
  runner: ExtraTrialRunner,
): Promise<Judgement> {
  const notTested = (detail: string) => ({ verdict: 'not-tested', detail }) as const
  const cell = cells.find((each) => each.id === id)
  if (cell === undefined) return notTested(noticeText(notices[0] ?? `${id} cannot be run`))
  const { name } = cell.workload
  if (untested.has(name)) return notTested(`"${name}" ${untested.get(name)}`)
  if (throwing.includes(name)) return notTested(`"${name}" throws even in a serial call`)

  const subject = MODES[cell.mode].sweeps ? wholeSweep(cell, condition) : cell
  const shows = (trial: TrialResult) => showsFault(trial, { condition, others })
  const isVoid = (trial: TrialResult) => trial.outcome !== 'passed' && !isFault(trial)
  // A random stop that met no call says nothing about a fault that needs one in flight, so more trials may be needed.
  const needsCall = condition === 'call-in-flight' && MODES[cell.mode].interrupts && !MODES[cell.mode].sweeps
  // Another fault may have ended a trial before this one could strike.
  const telling = (all: TrialResult[]) =>
    all.filter(
      ({ counts, faults }) =>
        (counts || !needsCall) && faults.every((fault) => hardness(fault.condition) > hardness(condition)),
    ).length
  const results = await repeatUntil(
    {
      most: Math.min(needed * (MODES[cell.mode].sweeps ? 1 : MOST_TRIES), Math.max(MOST_TRIALS, cell.repeat)),
      jobs: runner.jobs,
    },
    (index) => runner.run(subject, index),
    (all) => runner.signal.aborted || telling(all) >= needed || all.some((trial) => shows(trial) || isVoid(trial)),
  )
  runner.signal.throwIfAborted()
  const fault = results.find(shows)
  if (fault) return { verdict: 'faults', detail: `${fault.outcome} in ${id}` }
  const unrun = results.find(isVoid)
  if (unrun) return notTested(`${id}: ${unrun.message ?? unrun.outcome}`)
  const detail = MODES[cell.mode].sweeps ? `no stop failed in ${id}` : `0 of ${results.length} trials in ${id}`
  if (results.length < needed) return notTested(`${detail}, but so rare a fault needs --repeat ${needed}`)
  if (telling(results) < needed)
    return notTested(
      `${detail}, but ${results.some(isFault) ? 'another fault ended too many of them' : 'too few of its stops met a call in flight'}`,
    )
  return { verdict: 'no-faults-seen', detail }
}

/** A check's sweep takes a sample of the sites. This one takes them all, up to the first that is fatal. */
function wholeSweep(cell: Cell, condition: Trail['condition']): Cell {
  const all: SweepBudget = { ...FULL_BUDGETS['call-in-flight'], fatal: 1 }
  const whileLoading = condition === 'stopped-while-loading' ? all : { terminations: 0, exits: 0, fatal: 0 }
  return { ...cell, sweep: { budgets: { 'call-in-flight': all, 'stopped-while-loading': whileLoading } } }
}
