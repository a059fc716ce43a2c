// The environment variables through which the runner directs the guarded heap, in every process of a cell.

/** The path of the addon that starts the guarded heap. */
export const HEAP_VARIABLE = 'ISOMATRIX_HEAP'
/** The file that it appends its records to. */
export const HEAP_LOG_VARIABLE = 'ISOMATRIX_HEAP_LOG'

/** What it gives to JavaScript. Nothing, in a process where it could not start. */
export interface GuardedHeap {
  /** Says that the workload is about to be called, so that leaks are counted by its calls. */
  markCall?(): void
  /** Looks for damage and leaks, as this thread ends. */
  exiting?(): void
}
