// Chooses the finding that a search follows, and how many clean trials it takes to call that finding gone.
import { isFault } from '../../diagnose/evidence.js'
import { type ExtraTrialRunner, repeatUntil } from '../../diagnose/extra-trials.js'
import { faultCount, lowestRate } from '../../diagnose/rates.js'
import type { Cell } from '../../model/cell.js'
import { groupBy } from '../../model/collections.js'
import { CONDITIONS, type Condition } from '../../model/condition.js'
import { MODES } from '../../model/modes.js'
import type { CellResult, RunResult } from '../../model/result.js'
import type { TrialResult } from '../../model/trial.js'
import type { Trail } from '../../model/versions.js'
import type { PreparedCheck } from '../check/prepare.js'

/** A search judges several versions, so each is judged with less risk than a workaround is. */
const RISK = 0.01
const FEWEST_TRIALS = 5
/** To measure a rate, a cell runs until it has shown this many faults or had this many trials. */
const MEASURE = { faults: 5, trials: 100 }

/** How many clean trials rule out a fault that struck so often. */
export function trialsToClear(faults: number, trials: number): number {
  return Math.max(FEWEST_TRIALS, Math.ceil(Math.log(RISK) / Math.log1p(-lowestRate(faults, trials))))
}

const hardness = (condition: Condition | null = null): number => (condition ? CONDITIONS.indexOf(condition) + 1 : 0)

/** A fault may change its signal between versions, so any counts that is as easily met as the one that is followed. */
export function showsFault(trial: TrialResult, condition: Condition | null): boolean {
  return isFault(trial) && trial.faults.some((fault) => hardness(fault.condition) <= hardness(condition))
}

/** The most easily met finding that failed the check, with its best cell for each workload. Null if there is none. */
export async function findTrail(
  result: RunResult,
  prepared: PreparedCheck,
  runner: ExtraTrialRunner,
): Promise<Trail | null> {
  const { cells: planned, throwing, target } = prepared
  const isTelling = ({ ok, workload }: CellResult) => !ok && !throwing.includes(workload)
  const [finding] = (result.check?.findings ?? [])
    .map(({ cause, cells }) => ({
      cause,
      failed: cells.flatMap((id) => result.cells.filter((cell) => cell.id === id && isTelling(cell))),
    }))
    .filter(({ failed }) => failed.length > 0)
    .sort((a, b) => hardness(a.cause.condition) - hardness(b.cause.condition))
  if (finding === undefined) return null

  const { code, condition = null } = finding.cause
  const cells: Trail['cells'] = []
  for (const [best] of groupBy(finding.failed, ({ workload }) => workload).values()) {
    const cell = planned.find(({ id }) => id === best.id) as Cell
    // A sweep leaves nothing to luck, so one is enough.
    const trials = MODES[cell.mode].sweeps ? 1 : trialsToClear(...(await measure(cell, best, condition, runner)))
    cells.push({ id: cell.id, mode: cell.mode, trials })
  }
  return { cause: code, condition, version: target.version, cells }
}

/** The faults and trials of a cell. A few trials say little of a rate, so more are run first. */
async function measure(
  cell: Cell,
  { trials }: CellResult,
  condition: Condition | null,
  runner: ExtraTrialRunner,
): Promise<[number, number]> {
  const harder = CONDITIONS.slice(hardness(condition)).reduce((sum, each) => sum + (trials.conditions?.[each] ?? 0), 0)
  const seen = Math.max(1, faultCount(trials.outcomes) - harder)
  const faultsWith = (more: TrialResult[]) => seen + more.filter((trial) => showsFault(trial, condition)).length
  const more = await repeatUntil(
    { most: MEASURE.trials - trials.total, jobs: runner.jobs },
    (index) => runner.run(cell, trials.total + index),
    (results) => runner.signal.aborted || faultsWith(results) >= MEASURE.faults,
  )
  return [faultsWith(more), trials.total + more.length]
}
