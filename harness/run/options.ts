import type { Cell } from '../model/cell.js'
import type { RunListener } from '../model/events.js'
import type { Notice } from '../model/notices.js'
import type { RunResult } from '../model/result.js'
import type { FaultLog } from '../record/fault-log.js'
import type { RecordHeader } from '../record/layout.js'
import type { Executor } from './executors/executor.js'

export type ResultStep = (result: RunResult, run: { cells: Cell[]; faults: FaultLog }) => RunResult | Promise<RunResult>

export interface RunOptions {
  seed: number
  /** How many trials may run at once. By default, one for each core. */
  jobs?: number | null
  /** Trials repeat until this much time has passed, beyond each cell's `repeat`. */
  durationMs?: number | null
  /** Start nothing more once this many cells are known not to be as expected. */
  maxFailures?: number | null
  noSkips?: boolean
  /** The run folder. Undefined gives a new default folder, and null keeps no record. */
  out?: string | null
  /** A record that cannot be written is only a notice, and the run goes on without it. */
  recordIsOptional?: boolean
  /** Go on with the run in `out`, or else the latest. Its seed replaces `seed`. */
  resume?: boolean
  /** Leave `latest` where it points, and prune no old run folders. A replay does so. */
  aside?: boolean
  /** Keep each trial's working area. */
  keep?: boolean
  executor?: Executor
  estimates?: Record<string, number>
  /**
   * The ids of cells that each get one trial, in this order, before the rest are run. A cell's first unexpected trial
   * is then followed by another at once, so that a frequent fault is confirmed early.
   */
  firstLooks?: string[]
  /** Stored in the record. */
  config?: unknown
  shard?: RecordHeader['shard']
  notices?: Notice[]
  /** Each works on the result in turn, before it is saved and reported. The first is usually `explain`. */
  steps?: ResultStep[]
  listeners?: RunListener[]
  /** Stops the run. Its reason is the name of a signal, such as `SIGINT`. */
  signal?: AbortSignal
  handleSigusr1?: boolean
}
