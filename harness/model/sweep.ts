// A sweep stops a worker at each place where an addon calls Node-API. One trial of `stop-sweep` is one whole sweep.
import type { Condition } from './condition.js'
import { counted } from './quantities.js'

export type StopWay = 'terminate' | 'exit'

/** The stops that one process made, from which it can be run again. */
export interface Stops {
  by: StopWay
  /** The ids of the sites, in the order in which workers were stopped at them. */
  sites: string[]
  /** How many workers ran, one after another. */
  workers: number
}

/** A call of Node-API, and its place in the addon. */
export interface NapiCall {
  /** Such as `napi_call_function`. */
  name: string
  /** The addon's frames that made it, innermost first, written as in a stack. */
  frames: string[]
}

/** What stops at one or more sites led to. Sites share a fault if the same call was the first to fail after each. */
export interface SweepFault {
  condition: Condition
  /** How many sites it makes fatal. */
  sites: number
  /** The first of those sites. */
  site: NapiCall
  /** Null if no call had failed when the fault struck. */
  failedCall: (NapiCall & { status: string }) | null
  /** Whether the process crashed before the addon had returned from the callback in which that call failed. */
  crashedInSameCallback: boolean
  /** The fewest stops and workers that were seen to bring it about. */
  stops: Stops
}

export interface SiteCounts {
  /** The sum of `stopped`, `notReached` and `cut`. */
  found: number
  /** Those found in calls. The others were found while loading. */
  inCalls: number
  /** Those that a stopped worker went through, up to its first failed call. */
  stopped: number
  /** Those of `stopped` that `process.exit()` was tried at too. */
  stoppedByExit: number
  fatal: number
  /** No worker came to them again. */
  notReached: number
  /** The sweep ended before their turn. */
  cut: number
}

/** The most that a sweep spends on the sites of one kind: those in calls, or those in loading. */
export interface SweepBudget {
  /** Stops by `terminate()`. Many share a process. */
  terminations: number
  /** Stops by `process.exit()`. Each takes a process. */
  exits: number
  /** Fatal stops. Each takes one or two processes. */
  fatal: number
}

export type SweepBudgets = Record<Condition, SweepBudget>

const LARGE: SweepBudget = { terminations: 1000, exits: 100, fatal: 100 }
export const FULL_BUDGETS: SweepBudgets = { 'call-in-flight': LARGE, 'stopped-while-loading': LARGE }

/** What a cell may change about its sweep. */
export interface SweepOptions {
  budgets?: SweepBudgets
  /** Binaries whose initialisation another cell sweeps. */
  leavesOutInitOf?: string[]
  /** Makes just these stops, as a replay does. */
  only?: Stops[]
}

/** Such as `stopped at 73 of 73 places; 22 failed, in 2 ways`. */
export function coverageText({ sites, faults }: { sites: SiteCounts; faults: unknown[] }): string {
  return [
    `stopped at ${sites.stopped} of ${counted(sites.found, 'place')}`,
    faults.length === 0
      ? 'none failed'
      : `${sites.fatal} failed${faults.length > 1 ? `, in ${faults.length} ways` : ''}`,
    ...(sites.notReached > 0 ? [`${sites.notReached} not reached again`] : []),
    ...(sites.cut > 0 ? [`${sites.cut} left untried`] : []),
  ].join('; ')
}

/** Such as `napi_call_function in addon.node!complete+0x4f (addon.c:12)`. */
export function callText({ name, frames }: NapiCall): string {
  // The wrappers of node-addon-api and napi-rs are in every addon, so the frame that called them says more.
  const own = frames.find((frame) => !/!<?(Napi|napi|core|std)::/.test(frame))
  return `${name} in ${own ?? frames[0]}`
}
