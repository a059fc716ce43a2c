import type { UseId } from '../uses.js'

/** The ways to start a worker. Each is also the name of a mode, and `random` mixes them. */
export const WORKER_KINDS = ['threads', 'fork', 'spawn', 'os-fork', 'forkserver', 'fork-after-parallel'] as const
export type WorkerKind = (typeof WORKER_KINDS)[number]

/** The compiler asks a new mode every question, except those that only refine another answer. */
export interface ModeTraits {
  summary: string
  /** What its workers are. With `main` the main thread acts as each in turn, and with `mixed` the cell's plan says. */
  workers: WorkerKind | 'main' | 'mixed'
  /** The plain run that other modes are compared with. A fault in it has nothing to do with parallelism. */
  isBaseline: boolean
  /** Set if its code is `serial` or `allAtOnce`, which a smaller main program can run. */
  isPlain?: true
  /** Calls the workload from several threads of one process at once. */
  concurrentThreads: boolean
  /** Each worker starts only when the one before it has finished. */
  takesTurns: boolean
  /** Its workers call until they are interrupted, so what it finds depends on timing. */
  interrupts: boolean
  /** Set if it terminates its workers after their calls, and does not let them end by themselves. */
  terminatesIdle?: true
  /** Stops its workers at chosen places, not at random. A trial is then many processes, and gives coverage, not odds. */
  sweeps?: true
  /** Evaluates the workload more than once in a thread, which needs it as CommonJS. */
  reevaluates: boolean
  /** Set if each of those evaluations has a `vm` context of its own. */
  newRealms?: true
  /** Uses the fork(2) system call, and so needs the native process helper. */
  forks: boolean
  /** Calls the workload in a fork(2) child of a process that has already called it. */
  forksAfterCall: boolean
  /** The strain that it puts on a workload, beyond making its calls once and one at a time. */
  pressure: 'overlap' | 'collection' | 'tight-loop' | 'turnover' | null
  /** Whether each command runs it when no modes are chosen. */
  byDefault: { run: boolean; check: boolean }
  /**
   * Its trials in `check`, for a user's workload and for one that only loads. Five trials miss a fault that strikes 7
   * times in 10 once in 400 checks. The modes that interrupt calls find rarer faults, and get more. With
   * 0, the mode would tell nothing about such a workload, and `check` leaves the cell out.
   */
  checkTrials: { calls: number; load: number }
  /** A fault in the mode counts against the uses in both lists. Those in `neededBy` are clear only if it ran clean. */
  uses: { neededBy: readonly UseId[]; alsoCountsAgainst: readonly UseId[] }
  /** How many times a worker makes its calls, if not once. */
  turns?: (worker: number, workers: number) => number
  /** Whether Node-API's rules are checked even without `--sanitizer napi`. */
  checksRules?: true
}
