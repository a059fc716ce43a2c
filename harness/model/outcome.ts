/** Every way a trial can go wrong. When a trial shows several, the earliest in this list is its outcome. */
export const FAULT_ORDER = [
  'harness-error',
  'out-of-memory',
  'crashed',
  'deadlocked',
  'timed-out',
  'failed',
  'exited',
  'wrong-layer',
  'wrong-result',
  'lingered',
  'leaked',
] as const

export const PHASES = ['load', 'call', 'teardown', 'exit'] as const

export type FaultOutcome = (typeof FAULT_ORDER)[number]
/** How a trial ended. */
export type Outcome = 'passed' | 'skipped' | FaultOutcome
/** `teardown` is a worker thread ending; `exit` is a process ending. */
export type Phase = (typeof PHASES)[number]

/** The outcome that a cell must have. Every fault seen must match, and one must occur unless `sometimes` is set. */
export interface Expectation {
  outcome: Outcome | Outcome[]
  signal?: string | string[]
  exitCode?: number
  phase?: Phase
  /** The source of a regular expression that the cell's stderr must match. */
  stderr?: string
  /** Flags for `stderr`. */
  stderrFlags?: string
  in?: 'main' | 'worker' | 'all-workers'
  /** Narrows `in` to these workers. Derived from the plan in `random` cells. */
  workers?: number[]
  /** A known fault that need not occur. */
  sometimes?: boolean
  reason?: string
  /** Further expectations of a cell that breaks several rules at once. Each fault must match one of them all. */
  or?: Expectation[]
}
