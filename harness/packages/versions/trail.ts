// Chooses the finding that a search follows, and how many clean trials it takes to call that finding gone.

import { type ExtraTrialRunner, repeatUntil } from '../../diagnose/extra-trials.js'
import { trialsToClear } from '../../diagnose/rates.js'
import type { Cell } from '../../model/cell.js'
import { groupBy } from '../../model/collections.js'
import { CONDITIONS, type Condition } from '../../model/condition.js'
import type { Finding } from '../../model/finding.js'
import { MODES } from '../../model/modes.js'
import type { CellResult, RunResult } from '../../model/result.js'
import type { TrialResult } from '../../model/trial.js'
import type { Trail } from '../../model/versions.js'
import { isFault } from '../../verdict/facts.js'
import { isSameFault, stablePart } from '../../verdict/signature.js'
import type { PreparedCheck } from '../check/prepare.js'

/** To measure a rate, a cell runs until it has shown this many faults or had this many trials. */
const MEASURE = { faults: 5, trials: 100 }

export const hardness = (condition: Condition | null = null): number =>
  condition ? CONDITIONS.indexOf(condition) + 1 : 0

/** A fault that is as easily met counts even under a new signature, since a later version may move or rename its code. */
export function showsFault(
  { faults }: TrialResult,
  { condition, others }: Pick<Trail, 'condition' | 'others'>,
): boolean {
  return faults.some(
    (fault) =>
      isFault(fault) &&
      hardness(fault.condition) <= hardness(condition) &&
      !others.some((other) => isSameFault(other, fault.signature)),
  )
}

/** The most easily met finding that failed the check, with its best cell for each workload. Null if there is none. */
export async function findTrail(
  result: RunResult,
  prepared: PreparedCheck,
  runner: ExtraTrialRunner,
): Promise<Trail | null> {
  const { cells: planned, throwing, target } = prepared
  const telling = ({ cells }: Finding): CellResult[] =>
    cells.flatMap((id) =>
      result.cells.filter((cell) => cell.id === id && !cell.ok && !throwing.includes(cell.workload)),
    )
  const conditionOf = ({ needs }: Finding) => CONDITIONS.find((condition) => condition === needs) ?? null
  const [finding] = result.findings
    .filter((one) => one.fails && telling(one).length > 0)
    .sort((a, b) => hardness(conditionOf(a)) - hardness(conditionOf(b)))
  if (finding === undefined) return null

  const signaturesOf = ({ signature, symptoms }: Finding): string[] => [signature, ...symptoms]
  const own = signaturesOf(finding)
  // In another build of a stripped binary, two faults with one stable part cannot be told apart.
  const others = result.findings
    .flatMap(signaturesOf)
    .filter((other) => !own.map(stablePart).includes(stablePart(other)))
  const cells: Trail['cells'] = []
  for (const [best] of groupBy(telling(finding), ({ workload }) => workload).values()) {
    const cell = planned.find(({ id }) => id === best.id) as Cell
    const seen: FaultsInTrials = [finding.counts[cell.id] ?? 0, best.trials.total]
    // A sweep leaves nothing to luck, so one is enough.
    const trials = MODES[cell.mode].sweeps ? 1 : trialsToClear(...(await measure(cell, seen, own, runner)))
    cells.push({ id: cell.id, mode: cell.mode, trials })
  }
  const { signature, cause } = finding
  return {
    signature,
    others,
    cause: cause?.code ?? 'unknown',
    condition: conditionOf(finding),
    version: target.version,
    cells,
  }
}

type FaultsInTrials = [faults: number, trials: number]

/** A few trials say little of a rate, so more are run first. */
async function measure(
  cell: Cell,
  [seen, total]: FaultsInTrials,
  signatures: string[],
  runner: ExtraTrialRunner,
): Promise<FaultsInTrials> {
  const faultsWith = (more: TrialResult[]) =>
    seen + more.filter(({ faults }) => faults.some(({ signature }) => signatures.includes(signature))).length
  const more = await repeatUntil(
    { most: MEASURE.trials - total, jobs: runner.jobs },
    (index) => runner.run(cell, total + index),
    (results) => runner.signal.aborted || faultsWith(results) >= MEASURE.faults,
  )
  return [faultsWith(more), total + more.length]
}
