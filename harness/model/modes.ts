// The table of modes. Code elsewhere asks a mode's row for a trait, and does not test its name. What a mode does is in
// `harness/cell/modes`.

/** The ways to start a worker. Each is also the name of a mode, and `random` mixes them. */
export const WORKER_KINDS = ['threads', 'fork', 'spawn', 'os-fork', 'forkserver', 'fork-after-parallel'] as const
export type WorkerKind = (typeof WORKER_KINDS)[number]

/** The ways that people run code, for each of which `check` gives an answer. */
export type UseId = 'vitest-threads' | 'vitest-forks' | 'jest' | 'worker-pools' | 'child-processes'

/** No field is optional, so that the compiler asks a new mode every question. */
export interface ModeTraits {
  summary: string
  /** What its workers are. With `main` the main thread acts as each in turn, and with `mixed` the cell's plan says. */
  workers: WorkerKind | 'main' | 'mixed'
  /** The plain run that other modes are compared with. A fault in it has nothing to do with parallelism. */
  isBaseline: boolean
  /** Calls the workload from several threads of one process at once. */
  concurrentThreads: boolean
  /** Each worker starts only when the one before it has finished. */
  takesTurns: boolean
  /** Its workers call until they are interrupted, so what it finds depends on timing. */
  interrupts: boolean
  /** Evaluates the workload more than once in a thread, which needs it as CommonJS. */
  reevaluates: boolean
  /** Uses the fork(2) system call, and so needs the native process helper. */
  forks: boolean
  /** Calls the workload in a fork(2) child of a process that has already called it. */
  forksAfterCall: boolean
  /** Whether each command runs it when no modes are chosen. */
  byDefault: { run: boolean; check: boolean }
  /**
   * Its trials in `check`, for a user's workload and for one that only loads. Five trials miss a fault that strikes 7
   * times in 10 once in 400 checks. The modes that interrupt calls find rarer faults, and get more.
   */
  checkTrials: { calls: number; load: number }
  /** A fault in the mode counts against the uses in both lists. Those in `neededBy` are clear only if it ran clean. */
  uses: { neededBy: readonly UseId[]; alsoCountsAgainst: readonly UseId[] }
}

const TABLE = {
  serial: {
    summary: "the main thread makes every worker's calls",
    workers: 'main',
    isBaseline: true,
    concurrentThreads: false,
    takesTurns: true,
    interrupts: false,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: true, check: true },
    checkTrials: { calls: 2, load: 2 },
    uses: {
      neededBy: [],
      alsoCountsAgainst: ['vitest-threads', 'vitest-forks', 'jest', 'worker-pools', 'child-processes'],
    },
  },
  threads: {
    summary: 'worker threads',
    workers: 'threads',
    isBaseline: false,
    concurrentThreads: true,
    takesTurns: false,
    interrupts: false,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: true, check: true },
    checkTrials: { calls: 8, load: 5 },
    uses: { neededBy: ['vitest-threads', 'worker-pools'], alsoCountsAgainst: [] },
  },
  fork: {
    summary: 'child_process.fork workers',
    workers: 'fork',
    isBaseline: false,
    concurrentThreads: false,
    takesTurns: false,
    interrupts: false,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: true, check: true },
    checkTrials: { calls: 3, load: 2 },
    uses: { neededBy: ['vitest-forks', 'jest', 'child-processes'], alsoCountsAgainst: [] },
  },
  spawn: {
    summary: 'spawned processes without an IPC channel',
    workers: 'spawn',
    isBaseline: false,
    concurrentThreads: false,
    takesTurns: false,
    interrupts: false,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: true, check: false },
    checkTrials: { calls: 5, load: 3 },
    uses: { neededBy: [], alsoCountsAgainst: ['child-processes'] },
  },
  'os-fork': {
    summary: 'fork(2) before the parent has called',
    workers: 'os-fork',
    isBaseline: false,
    concurrentThreads: false,
    takesTurns: false,
    interrupts: false,
    reevaluates: false,
    forks: true,
    forksAfterCall: false,
    byDefault: { run: false, check: false },
    checkTrials: { calls: 5, load: 3 },
    uses: { neededBy: [], alsoCountsAgainst: [] },
  },
  forkserver: {
    summary: 'fork(2) from a clean server process',
    workers: 'forkserver',
    isBaseline: false,
    concurrentThreads: false,
    takesTurns: false,
    interrupts: false,
    reevaluates: false,
    forks: true,
    forksAfterCall: false,
    byDefault: { run: false, check: false },
    checkTrials: { calls: 5, load: 3 },
    uses: { neededBy: [], alsoCountsAgainst: [] },
  },
  'fork-after-parallel': {
    summary: 'fork(2) after the parent has called',
    workers: 'fork-after-parallel',
    isBaseline: false,
    concurrentThreads: false,
    takesTurns: false,
    interrupts: false,
    reevaluates: false,
    forks: true,
    forksAfterCall: true,
    byDefault: { run: false, check: false },
    checkTrials: { calls: 5, load: 3 },
    uses: { neededBy: [], alsoCountsAgainst: [] },
  },
  random: {
    summary: 'a seeded mix of threads and processes',
    workers: 'mixed',
    isBaseline: false,
    concurrentThreads: false,
    takesTurns: false,
    interrupts: false,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: true, check: false },
    checkTrials: { calls: 5, load: 3 },
    uses: { neededBy: [], alsoCountsAgainst: [] },
  },
  'main-first': {
    summary: 'the main thread, worker threads, the main thread again',
    workers: 'threads',
    isBaseline: false,
    concurrentThreads: true,
    takesTurns: false,
    interrupts: false,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: false, check: true },
    checkTrials: { calls: 5, load: 5 },
    uses: { neededBy: ['worker-pools'], alsoCountsAgainst: [] },
  },
  sequential: {
    summary: 'one worker thread after another',
    workers: 'threads',
    isBaseline: false,
    concurrentThreads: false,
    takesTurns: true,
    interrupts: false,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: false, check: true },
    checkTrials: { calls: 5, load: 5 },
    uses: { neededBy: ['vitest-threads', 'worker-pools'], alsoCountsAgainst: [] },
  },
  terminate: {
    summary: 'worker.terminate() during the calls',
    workers: 'threads',
    isBaseline: false,
    concurrentThreads: true,
    takesTurns: false,
    interrupts: true,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: false, check: true },
    checkTrials: { calls: 20, load: 5 },
    uses: { neededBy: ['vitest-threads', 'worker-pools'], alsoCountsAgainst: [] },
  },
  'exit-busy': {
    summary: 'process.exit(0) while workers are calling',
    workers: 'threads',
    isBaseline: false,
    concurrentThreads: true,
    takesTurns: false,
    interrupts: true,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: false, check: true },
    checkTrials: { calls: 20, load: 5 },
    uses: { neededBy: ['worker-pools'], alsoCountsAgainst: [] },
  },
  'worker-throw': {
    summary: 'an uncaught error with calls in flight',
    workers: 'threads',
    isBaseline: false,
    concurrentThreads: true,
    takesTurns: false,
    interrupts: true,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: false, check: true },
    checkTrials: { calls: 8, load: 3 },
    uses: { neededBy: ['worker-pools'], alsoCountsAgainst: [] },
  },
  reevaluate: {
    summary: 'the wrapper evaluated again over the loaded binary',
    workers: 'main',
    isBaseline: false,
    concurrentThreads: false,
    takesTurns: true,
    interrupts: false,
    reevaluates: true,
    forks: false,
    forksAfterCall: false,
    byDefault: { run: false, check: true },
    checkTrials: { calls: 2, load: 2 },
    uses: { neededBy: ['jest'], alsoCountsAgainst: [] },
  },
} as const satisfies Record<string, ModeTraits>

export type ModeName = keyof typeof TABLE
export const MODES: Record<ModeName, ModeTraits> = TABLE
export const MODE_NAMES = Object.keys(TABLE) as ModeName[]

/** The modes whose rows pass a test, in the table's order. */
export function modesWhere(test: (traits: ModeTraits) => boolean): ModeName[] {
  return MODE_NAMES.filter((name) => test(MODES[name]))
}
