// How a cell meets the probe, which is preloaded only into the trials that ask for one.
import type { Probe, TargetCode } from '../../model/probe.js'

/** Holds `ProbeOrders` as JSON. */
export const PROBE_VARIABLE = 'ISOMATRIX_PROBE'
export const PROBE_FILE = 'probe.jsonl'
export const PROBE_KEY: symbol = Symbol.for('isomatrix.probe')

export interface ProbeOrders extends Probe {
  target: TargetCode
  /** The workload's source, and the file that it was compiled to. */
  workload: string[]
  /** The trial's working area. */
  folder: string
}

export type Call = (...parameters: unknown[]) => unknown

export interface ProbeHooks {
  loading(): void
  /** Gives what to call in place of the workload. `callOf` finds the function among a module's exports. */
  wrap(call: Call, file: string, iterations: number, callOf: (exports: unknown) => Call): Promise<Call>
  calling(): void
  called(): void
}

export const probe = (): ProbeHooks | undefined => Object(globalThis)[PROBE_KEY]
