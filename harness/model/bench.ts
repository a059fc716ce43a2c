export type BenchMode = 'threads' | 'processes'
export type BenchBackend = 'js' | 'native'

/** The time of one round of the example with one backend, mode and worker count. */
export interface BenchPoint {
  backend: BenchBackend
  mode: BenchMode
  workers: number
  /** How many rounds were timed. */
  rounds: number
  /** The median over those rounds. */
  roundMs: number
  /** The median time that the slowest worker of a round spent computing. */
  slowestWorkerMs: number
  /** The time with one worker, on the same backend and mode, over `roundMs`. */
  speedup: number
  /** `speedup` over `workers`. */
  efficiency: number
}

/** What `isomatrix bench` measures. */
export interface BenchResult {
  formatVersion: 1
  /** ISO 8601. */
  startedAt: string
  seed: number
  /** Such as `node 20.20.2`. */
  runtime: string
  host: { cpu: string; cores: number }
  problem: { rows: number; dimensions: number; components: number }
  /** The least time for which each point's rounds were repeated. */
  minDurationMs: number
  /** By backend, then mode, then rising worker count. Each series starts at one worker. */
  points: BenchPoint[]
  /** Series that cannot run here. */
  skipped: { backend: BenchBackend; mode: BenchMode; reason: string }[]
}
