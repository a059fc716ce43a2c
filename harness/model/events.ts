import type { Cell } from './cell.js'
import type { CodedNotice } from './notices.js'
import type { CellResult, RunResult } from './result.js'
import type { TrialResult } from './trial.js'

export interface Waiting {
  /** With `signal`, nothing in the command could wake it. With `pool`, Node's pool is starved. */
  reason: 'signal' | 'held' | 'pool'
  /** What it waits for. */
  state: string | null
}

/** The one stream that reporters and the run record read. */
export type RunEvent =
  | {
      type: 'run-start'
      seed: number
      startedAt: string
      folder: string | null
      /** The cells still to run. */
      cells: Cell[]
      /** Expected milliseconds for all the trials of a cell, by id, where an earlier run tells. */
      estimates: Record<string, number>
      /** How many trials may run at once. */
      jobs: number
      /** Set if trials repeat until this much time has passed. */
      durationMs: number | null
    }
  | { type: 'trial-start'; cell: string; trial: number }
  | { type: 'trial-end'; cell: string; result: TrialResult }
  | { type: 'cell-end'; result: CellResult }
  | { type: 'notice'; message: string; coded?: CodedNotice }
  /** Nothing in a command has moved for a while. It is no fault, and is not recorded. */
  | ({ type: 'waiting'; cell: string } & Waiting)
  | { type: 'run-end'; result: RunResult }

export type RunListener = (event: RunEvent) => void
