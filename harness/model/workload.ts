/** What a workload is called with. */
export interface WorkloadContext {
  /** From 0. Where the main thread calls as well, it repeats the calls of worker 0. */
  readonly worker: number
  /** From 0. In modes that call until interrupted, it wraps around. */
  readonly iteration: number
  /** A number in [0, 1), seeded from the run's seed, the worker and the iteration. */
  random(): number
  /** The trial's own temporary folder, which is also `TMPDIR`. */
  readonly tmpDir: string
  /** Files left in this folder move to the run folder. */
  readonly artifactDir: string
  /** Resets the idle timeout. */
  heartbeat(): void
  /** Suspends the idle timeout until `fn` returns or its promise settles. The kill timeout runs on. */
  pauseTimeout<T>(fn: () => T): T
  /** Records a number. Names nest with dots, as in `parse.bytes`. */
  metric(name: string, value: number): void
}

/** The default export of a workload module. */
export type Workload = (ctx: WorkloadContext) => unknown

/** What a file among the workloads is. In all but a `workload`, one call is one run of the whole file. */
export const FILE_KINDS = ['workload', 'mocha', 'node:test', 'script'] as const
export type FileKind = (typeof FILE_KINDS)[number]
export type TestFileKind = Exclude<FileKind, 'workload'>
