// The verdict on one run of a serial baseline.
import type { Reversal } from '../cell/protocol.js'
import type { Cell } from '../model/cell.js'
import type { Fault } from '../model/trial.js'
import { type Evidence, instrumentFaults } from './evidence.js'
import { layerFaults } from './layers.js'
import type { Observations } from './observations.js'
import { observedFaults } from './verdict.js'

export interface SerialVerdict {
  faults: Fault[]
  /** Set if the harness failed, so that the run says nothing about the workload. */
  harnessError: string | null
  /** Whether every call returned. The process may still have gone wrong afterwards. */
  isComplete: boolean
  /** Whether its only faults are a call that threw, or that awaits a promise which nothing can settle. */
  failedInJavaScript: boolean
  /** Why a returned value could not be kept. */
  badValue: string | null
}

const WHERE = {
  none: 'In the serial baseline',
  calls: 'In the serial baseline, with the calls in reverse order',
  workers: 'In the serial baseline, with the workers in reverse order',
}

export function judgeSerialRun(
  cell: Cell,
  reversed: Reversal,
  seen: Observations,
  evidence: Evidence[],
): SerialVerdict {
  const observed = observedFaults(cell, seen)
  const faults = [...instrumentFaults(evidence), ...observed, ...layerFaults(cell, seen, cell.backend.layer, null)]
  const all = [...seen.participants.values()]
  const isIdle = seen.waits.some(({ tid, kind }) => tid === seen.main.tid && kind === 'events')
  const isInJavaScript = (fault: Fault): boolean =>
    observed.includes(fault) &&
    fault.phase === 'call' &&
    (fault.outcome === 'failed' || (fault.outcome === 'deadlocked' && isIdle))
  return {
    faults: faults.map((fault) => ({ ...fault, message: `${WHERE[reversed ?? 'none']}: ${fault.message}` })),
    harnessError: faults.find(({ outcome }) => outcome === 'harness-error')?.message ?? null,
    isComplete: seen.finished && all.every((one) => one.who === null || one.state === 'called'),
    failedInJavaScript: faults.every(isInJavaScript),
    badValue: all.flatMap((one) => one.errors).find(({ source }) => source === 'value')?.error.message ?? null,
  }
}
