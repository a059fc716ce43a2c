// A sweep's trial can hold many faults, each from a process of its own. Causes are found for one at a time.
import { callText, type SweepFault } from '../model/sweep.js'
import type { Symptoms } from './evidence.js'

/** The symptoms of each fault of a sweep, as if it had been the only one. Any other trial is given back as it is. */
export function eachFaultOf(trial: Symptoms): Symptoms[] {
  const { sweep } = trial
  if (!sweep?.faults.length) return [trial]
  const plain = trial.faults.filter(({ condition }) => condition === undefined)
  return [
    ...(plain.length > 0 ? [{ ...trial, faults: plain, sweep: { ...sweep, faults: [] } }] : []),
    ...sweep.faults.map((fault) => {
      const { outcome, signal, phase, message, faults, stacks, stderr } = fault
      return { ...trial, outcome, signal, phase, message, faults, stacks, stderr, sweep: { ...sweep, faults: [fault] } }
    }),
  ]
}

/** The stop that led to the fault which a trial shows, if a sweep made one. */
export function stopOf({ sweep, faults }: Symptoms): SweepFault | undefined {
  return faults.every(({ condition }) => condition !== undefined) ? sweep?.faults[0] : undefined
}

/** Such as `In a worker that had been stopped, napi_throw in addon.node+0x1a2b failed with napi_pending_exception`. */
export function failedCallText({ failedCall }: SweepFault): string | null {
  return failedCall && `In a worker that had been stopped, ${callText(failedCall)} failed with ${failedCall.status}`
}
