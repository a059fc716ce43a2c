// What one process of a sweep is told to do.
import type { StopWay } from '../model/sweep.js'

export const SWEEP_PLAN_FILE = 'sweep-plan'

/** What a worker is doing. `init` is inside `process.dlopen`, and `loading` is the rest of loading the workload. */
export type SweepStage = 'init' | 'loading' | 'calls'

export interface SweepPlan {
  /** Each worker is held at the first of these sites that it comes to. With none, the sites are only listed. */
  wanted: string[]
  by: StopWay
  /** Past the least number of workers, the process ends when a worker comes to none of the sites that are left. */
  workers: { least: number; most: number }
  /** Past the least number, no worker starts later than this. */
  patienceMs: number
}
