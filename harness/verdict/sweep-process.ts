// The verdict on one process of a sweep.
import type { Cell } from '../model/cell.js'
import type { Condition } from '../model/condition.js'
import type { Stops, StopWay } from '../model/sweep.js'
import type { Fault } from '../model/trial.js'
import { endingFaults, errorFaults } from './endings.js'
import { type Evidence, instrumentFaults } from './evidence.js'
import { bySeverity, cellFault } from './fault.js'
import { layerFaults } from './layers.js'
import { type Loads, loadFaults } from './loads.js'
import type { Observations } from './observations.js'
import { harnessFaults } from './processes.js'
import { stopFaults } from './stops.js'
import type { Hold, Site, SweepLog } from './sweep-log.js'

export interface SweepProcess {
  seen: Observations
  evidence: Evidence[]
  reached: Site[][]
  holds: Hold[]
  stops: Stops
  /** The gravest first. */
  faults: Fault[]
  /** An error of a worker that was not the first. It shows that this workload needs a process for each worker. */
  cannotShare: Fault | null
}

export const conditionAt = ({ stage }: Site): Condition =>
  stage === 'calls' ? 'call-in-flight' : 'stopped-while-loading'

export function judgeSweepProcess(
  cell: Cell,
  by: StopWay,
  { seen, evidence, log, loads }: { seen: Observations; evidence: Evidence[]; log: SweepLog; loads: Loads | null },
): SweepProcess {
  const workers = [...seen.participants.keys()].filter((who) => who !== null).length
  const shape = { ...cell, workers }
  const holds = [...log.holds.values()]
  // What JavaScript still throws in a worker that has been stopped harms nobody.
  const errors = [...errorFaults(shape, seen), ...layerFaults(shape, seen, cell.backend.layer, null)].filter(
    ({ worker }) => worker === null || !log.holds.has(worker),
  )
  const isInLaterWorker = ({ worker, outcome }: Fault): boolean => (worker ?? 0) > 0 && outcome !== 'harness-error'
  const found = [
    ...instrumentFaults(evidence),
    ...errors.filter((fault) => !isInLaterWorker(fault)),
    ...endingFaults(shape, seen),
    ...stopFaults(shape, seen),
    ...loadFaults({ ...cell, workers }, seen, loads),
  ]
  return {
    seen,
    evidence,
    reached: log.reached,
    holds,
    stops: { by, sites: holds.map(({ site }) => site.id), workers },
    faults: seen.harnessErrors.length > 0 ? harnessFaults(seen) : found.length > 0 ? bySeverity(found) : unproven(seen),
    cannotShare: errors.find(isInLaterWorker) ?? null,
  }
}

/** A pass needs positive proof, not just the absence of faults. */
function unproven({ finished, mainExit, skipped }: Observations): Fault[] {
  if (skipped !== null || (finished && mainExit?.exitCode === 0)) return []
  return [cellFault('harness-error', 'A process of the sweep ended with no fault seen, yet did not report its end.')]
}
