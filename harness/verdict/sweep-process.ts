// The verdict on one process of a sweep.
import type { Cell } from '../model/cell.js'
import type { Condition } from '../model/condition.js'
import type { Stops, StopWay } from '../model/sweep.js'
import type { Fault } from '../model/trial.js'
import { endingFaults, errorFaults } from './endings.js'
import { type InstrumentEvidence, instrumentFaults } from './evidence.js'
import { bySeverity, cellFault } from './fault.js'
import { layerFaults } from './layers.js'
import { type Loads, loadFaults } from './loads.js'
import type { Observations } from './observations.js'
import { harnessFaults } from './processes.js'
import { stopFaults } from './stops.js'
import type { Hold, Site, SweepLog } from './sweep-log.js'

export interface SweepProcess {
  seen: Observations
  evidence: InstrumentEvidence[]
  reached: Site[][]
  holds: Hold[]
  stops: Stops
  /** The gravest first, and suspicions last. */
  faults: Fault[]
  /** An error of a later worker, with no stop before it. It shows that this workload needs a process for each worker. */
  cannotShare: Fault | null
}

export const conditionAt = ({ stage }: Site): Condition =>
  stage === 'calls' ? 'call-in-flight' : 'stopped-while-loading'

export const isOnlySuspected = ({ faults }: SweepProcess): boolean => faults[0]?.suspected === true

export function judgeSweepProcess(
  cell: Cell,
  by: StopWay,
  {
    seen,
    evidence,
    log,
    loads,
  }: { seen: Observations; evidence: InstrumentEvidence[]; log: SweepLog; loads: Loads | null },
): SweepProcess {
  const workers = [...seen.participants.keys()].filter((who) => who !== null).length
  const shape = { ...cell, workers }
  const holds = [...log.holds.values()]
  // What JavaScript still throws in a worker that has been stopped harms nobody.
  const errors = [...errorFaults(shape, seen), ...layerFaults(shape, seen, cell.backend.layer, null)].filter(
    ({ worker }) => worker === null || !log.holds.has(worker),
  )
  const isInLaterWorker = ({ worker, outcome }: Fault): boolean => (worker ?? 0) > 0 && outcome !== 'harness-error'
  const stopBefore = ({ worker }: Fault) => holds.findLast((hold) => hold.worker < (worker ?? 0))
  const later = errors.filter(isInLaterWorker)
  const found = [
    ...instrumentFaults(evidence),
    ...errors.filter((fault) => !isInLaterWorker(fault)),
    ...endingFaults(shape, seen),
    ...stopFaults(shape, seen),
    ...loadFaults({ ...cell, workers }, seen, loads),
  ]
  // The addon may be broken for good, or the workload's cleaning up may have been cut short.
  const suspicions = later.flatMap((fault) => {
    const stop = stopBefore(fault)
    return stop
      ? { ...fault, suspected: true, message: `${fault.message}, after worker ${stop.worker} was stopped` }
      : []
  })
  const faults = [...bySeverity(found), ...suspicions]
  return {
    seen,
    evidence,
    reached: log.reached,
    holds,
    stops: { by, sites: holds.map(({ site }) => site.id), workers },
    faults: seen.harnessErrors.length > 0 ? harnessFaults(seen) : faults.length > 0 ? faults : unproven(seen),
    cannotShare: later.find((fault) => !stopBefore(fault)) ?? null,
  }
}

/** A pass needs positive proof, not just the absence of faults. */
function unproven({ finished, mainExit, skipped }: Observations): Fault[] {
  if (skipped !== null || (finished && mainExit?.exitCode === 0)) return []
  return [cellFault('harness-error', 'A process of the sweep ended with no fault seen, yet did not report its end.')]
}
