import type { Cause, Example } from '../../model/finding.js'
import { counted } from '../../model/quantities.js'
import { callText } from '../../model/sweep.js'
import type { Sweep } from '../../model/trial.js'
import { type Block, listed } from './blocks.js'

const MAX_FAULTS = 12

/** A sweep's faults, each under the first call that failed. */
export function fatalStops({ sweep }: Example): Block[] {
  const faults = sweep?.faults ?? []
  return listed('Stops that led to a fault, by the first call that failed', [
    ...faults.slice(0, MAX_FAULTS).flatMap(faultLines),
    ...(faults.length > MAX_FAULTS ? [`… and ${faults.length - MAX_FAULTS} more, which the JSON report lists`] : []),
  ])
}

function faultLines({ failedCall, site, sites, stops, condition, outcome, signal }: Sweep['faults'][number]): string[] {
  const how = stops.by === 'exit' ? 'process.exit()' : 'terminate()'
  const when = condition === 'call-in-flight' ? 'in a call' : 'while loading'
  const others = stops.sites.length - 1
  const later = stops.workers > 1 ? ', with a second worker' : ''
  const after = others > 0 ? `, but only after ${counted(others, 'other stop')} in the same process` : later
  return [
    failedCall ? callText(failedCall) : `no failed call; stopped at ${callText(site)}`,
    `  ${counted(sites, 'place')}: ${signal ?? outcome} after ${how} ${when}${after}`,
  ]
}

/** Whether a sweep had one fault, needing one stop, whose failed call the cause already names. */
export function isOnlyStopTold({ sweep }: Example, cause: Cause | null): boolean {
  const [only, other] = sweep?.faults ?? []
  if (!only?.failedCall || other || only.stops.sites.length > 1 || only.stops.workers > 1) return false
  return cause?.evidence.includes(callText(only.failedCall)) ?? false
}
