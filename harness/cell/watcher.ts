// The environment variables through which the runner directs the native watcher, in every process of a cell.
import type { StopWay } from '../model/sweep.js'
import type { SweepStage } from './protocol.js'

/** The watcher's path. */
export const WATCHER_VARIABLE = 'ISOMATRIX_NAPI_WATCHER'
/** The file that it appends its records to. */
export const LOG_VARIABLE = 'ISOMATRIX_NAPI_LOG'
/** If set, it checks Node-API's rules. */
export const RULES_VARIABLE = 'ISOMATRIX_NAPI_RULES'
/** Set under `--stress`, to the seed of its delays. */
export const STRESS_VARIABLE = 'ISOMATRIX_STRESS'
/** If set, its recorder is loaded with the first addon. It holds the watcher's path and the trial's folder, as JSON. */
export const RECORDER_VARIABLE = 'ISOMATRIX_RECORDER'

/** The watcher's functions for a sweep. They are in `native/crates/watcher/src/sweep`. */
export interface SweepControls {
  /** `wanted` has a NUL after each site. `onHeld` is called on this thread once a worker waits at one. */
  sweepOpen(wanted: string, by: StopWay, onHeld: () => void): void
  /** Follows the calls of this thread from now on, or with an empty stage no longer. */
  sweepFollow(worker: string, stage: SweepStage | ''): void
  sweepRelease(): void
}
