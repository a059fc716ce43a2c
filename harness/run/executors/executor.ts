import type { Cell } from '../../model/cell.js'
import type { RunEvent } from '../../model/events.js'
import type { TrialResult } from '../../model/trial.js'
import type { TrialTotals } from '../../record/trial-totals.js'

/** What an executor reports. The run's own start and end are not its business. */
export type ExecutorEvent = Exclude<RunEvent, { type: 'run-start' | 'run-end' }>

export interface ExecutorContext {
  /** A trial keeps its place in the scheduler until this has settled. */
  afterTrial?: (result: TrialResult) => Promise<void>
  emit(event: ExecutorEvent): void
  /** When it aborts: end what is running, clean up and resolve. Cells that were cut short get no `cell-end`. */
  signal: AbortSignal
  /** When it aborts: start nothing more, and resolve once what is running has ended. It aborts with `signal` too. */
  windDown?: AbortSignal
  /** The run folder, as an absolute path. Artifacts go below it. Null if the run keeps no record. */
  folder: string | null
  /** How many trials may run at once on one machine, if the user said. */
  jobs?: number | undefined
  /** Trials repeat until this much time has passed, beyond each cell's `repeat`. */
  durationMs: number | null
  /** Whether to keep each trial's working area. */
  keep: boolean
  /** Expected milliseconds for all the trials of a cell, by id, where known. */
  estimates?: Record<string, number>
  /** As in `RunOptions`. An executor may ignore it. */
  firstLooks?: string[] | undefined
  /** The trials that a cell has had so far. In a resumed run, these need not run again. */
  totalsOf?(cell: Cell): TrialTotals
}

/**
 * Runs cells somewhere, starting them in the order given. It emits `trial-start` and `trial-end` for each trial, and one
 * `cell-end` for each cell. It rejects only if it cannot go on; the results so far are kept.
 */
export type Executor = (cells: Cell[], context: ExecutorContext) => Promise<void>
