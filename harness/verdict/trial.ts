// The verdict on a trial of a workload, from all that was gathered about it.

import type { Cell } from '../model/cell.js'
import { MODES } from '../model/modes.js'
import { noticesOf, withNotices } from '../model/notices.js'
import type { Fault, TrialResult } from '../model/trial.js'
import { withBaseline } from './baseline.js'
import { type Baseline, varyingNotices } from './establish-baseline.js'
import { type InstrumentEvidence, instrumentFaults, instrumentStacks, withDamageJoined } from './evidence.js'
import { cellFault, workerNumbers } from './fault.js'
import { binaryFaults, layerFaults } from './layers.js'
import { Observations } from './observations.js'
import { withPressure, withPressureNotices } from './pressure.js'
import { type Difference, valueFaults } from './values.js'
import { judge, observedFaults } from './verdict.js'

export interface Gathered extends Pick<TrialResult, 'stacks' | 'artifacts' | 'notices' | 'codedNotices'> {
  seen: Observations
  evidence: InstrumentEvidence[]
  baseline: Baseline<unknown>
  /** Where its values are not the baseline's. */
  differences: Difference[]
}

const MAX_VARYING = 100

export const repeatsCalls = ({ mode }: Cell): boolean => ['overlap', 'tight-loop'].includes(MODES[mode].pressure ?? '')

export function trialFaults(
  cell: Cell,
  { seen, evidence, baseline, differences }: Pick<Gathered, 'seen' | 'evidence' | 'baseline' | 'differences'>,
): Fault[] {
  return withPressure(cell, seen, baseline, [
    ...instrumentFaults(evidence),
    ...observedFaults(cell, seen),
    ...layerFaults(cell, seen, cell.backend.layer, baseline.layer),
    ...binaryFaults(cell, seen, baseline.binaries),
    ...(baseline.unrepeatable ? [baseline.unrepeatable] : valueFaults(cell, seen, differences)),
  ])
}

export function judgeTrial(cell: Cell, trial: number, gathered: Gathered, faults: Fault[]): TrialResult {
  const { seen, evidence, baseline, artifacts } = gathered
  const { always, unsteady } = baseline.varying
  const { name } = cell.workload
  const result = {
    ...judge(cell, trial, seen, withDamageJoined(faults), evidence.find(({ untested }) => untested)?.untested),
    compared: baseline.values !== null && !always.has('value'),
    ...(always.all.length > 0 && { varying: always.all.slice(0, MAX_VARYING) }),
    ...(unsteady !== null && {
      flaw: { kind: 'unsteady-value', workload: name, what: unsteady, place: null } as const,
    }),
    stacks: [...instrumentStacks(evidence), ...gathered.stacks],
    artifacts,
  }
  const notices = [
    ...[baseline, ...evidence, gathered].flatMap(noticesOf),
    ...varyingNotices(name, baseline.varying, repeatsCalls(cell)),
  ]
  return withBaseline(cell, withPressureNotices(cell, seen, baseline, withNotices(result, notices)), baseline)
}

/** The result of a trial that never started: skipped for a reason, or with one fault. */
export function unstarted(cell: Cell, trial: number, why: string | Fault): TrialResult {
  const seen = new Observations()
  if (typeof why === 'string') seen.skipped = why
  return judge(cell, trial, seen, typeof why === 'string' ? [] : [why])
}

/** A workload that does not compile fails in every worker, as it would have on loading. */
export function compileFault(cell: Cell, problem: string): Fault {
  return cellFault('failed', `SyntaxError: ${problem}`, { phase: 'load', inMain: true, workers: workerNumbers(cell) })
}
