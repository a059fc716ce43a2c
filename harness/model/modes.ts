// The table of modes. Code elsewhere asks a mode's row for a trait, and does not test its name. What a mode does is in
// `harness/cell/modes`.
import type { UseId } from './uses.js'

/** The ways to start a worker. Each is also the name of a mode, and `random` mixes them. */
export const WORKER_KINDS = ['threads', 'fork', 'spawn', 'os-fork', 'forkserver', 'fork-after-parallel'] as const
export type WorkerKind = (typeof WORKER_KINDS)[number]

export interface ModeTraits {
  /** What reports call it, for a reader who knows no mode by name. It follows "Seen with". */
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
  /** Its place among the first trials of a check, if it has one. These show most faults that strike every time. */
  firstLook?: number
  /** Set if a workload that only loads shows something of its own here: a worker that ends without a call. */
  suitsLoading?: true
  /** A fault in the mode counts against the uses in both lists. Those in `neededBy` are clear only if it ran clean. */
  uses: { neededBy: readonly UseId[]; alsoCountsAgainst: readonly UseId[] }
  /** How many times a worker makes its calls, if not once. */
  turns?: (worker: number, workers: number) => number
  /** Whether Node-API's rules are checked even without `--sanitizer napi`. */
  checksRules?: true
  /** Set for the one mode whose subject is a command, run as it is. */
  runsCommand?: true
}

/** The modes that a workload can be run in. The JSON Schemas are made from this type. */
export type WorkloadMode =
  | 'serial'
  | 'threads'
  | 'fork'
  | 'spawn'
  | 'os-fork'
  | 'forkserver'
  | 'fork-after-parallel'
  | 'random'
  | 'main-first'
  | 'overlap'
  | 'collect'
  | 'hammer'
  | 'recycle'
  | 'sequential'
  | 'handover'
  | 'terminate-idle'
  | 'terminate'
  | 'exit-busy'
  | 'worker-throw'
  | 'stop-sweep'
  | 'reevaluate'
  | 'realm'

type Row = Pick<ModeTraits, 'summary' | 'checkTrials'> & Partial<Omit<ModeTraits, 'uses'> & ModeTraits['uses']>

/** A row states only how its mode differs from these defaults. */
function mode({ neededBy = [], alsoCountsAgainst = [], ...traits }: Row): ModeTraits {
  return {
    workers: 'threads',
    isBaseline: false,
    concurrentThreads: false,
    takesTurns: false,
    interrupts: false,
    reevaluates: false,
    forks: false,
    forksAfterCall: false,
    pressure: null,
    byDefault: { run: false, check: true },
    uses: { neededBy, alsoCountsAgainst },
    ...traits,
  }
}

const EVERY_USE: UseId[] = ['vitest-threads', 'vitest-forks', 'vitest-vm', 'jest', 'worker-pool', 'child-process']

const TABLE: Record<WorkloadMode, ModeTraits> = {
  serial: mode({
    summary: 'the main thread alone',
    firstLook: 0,
    workers: 'main',
    isBaseline: true,
    isPlain: true,
    takesTurns: true,
    byDefault: { run: true, check: true },
    checkTrials: { calls: 1, load: 1 },
    alsoCountsAgainst: EVERY_USE,
  }),
  threads: mode({
    summary: 'worker threads',
    firstLook: 1,
    isPlain: true,
    concurrentThreads: true,
    byDefault: { run: true, check: true },
    checkTrials: { calls: 4, load: 2 },
    neededBy: ['worker-pool'],
    alsoCountsAgainst: ['vitest-threads'],
  }),
  fork: mode({
    summary: 'child processes',
    workers: 'fork',
    isPlain: true,
    byDefault: { run: true, check: true },
    checkTrials: { calls: 2, load: 1 },
    neededBy: ['vitest-forks', 'vitest-vm', 'jest', 'child-process'],
  }),
  spawn: mode({
    summary: 'spawned processes without an IPC channel',
    workers: 'spawn',
    isPlain: true,
    byDefault: { run: true, check: false },
    checkTrials: { calls: 5, load: 3 },
    alsoCountsAgainst: ['child-process'],
  }),
  'os-fork': mode({
    summary: 'fork(2) before the parent has called',
    workers: 'os-fork',
    forks: true,
    byDefault: { run: false, check: false },
    checkTrials: { calls: 5, load: 3 },
  }),
  forkserver: mode({
    summary: 'fork(2) from a clean server process',
    workers: 'forkserver',
    forks: true,
    byDefault: { run: false, check: false },
    checkTrials: { calls: 5, load: 3 },
  }),
  'fork-after-parallel': mode({
    summary: 'fork(2) after the parent has called',
    workers: 'fork-after-parallel',
    forks: true,
    forksAfterCall: true,
    byDefault: { run: false, check: false },
    checkTrials: { calls: 5, load: 3 },
  }),
  random: mode({
    summary: 'a seeded mix of threads and processes',
    workers: 'mixed',
    byDefault: { run: true, check: false },
    checkTrials: { calls: 5, load: 3 },
  }),
  'main-first': mode({
    summary: 'the main thread and workers',
    concurrentThreads: true,
    checkTrials: { calls: 2, load: 2 },
    neededBy: ['worker-pool'],
  }),
  overlap: mode({
    summary: 'many calls in flight at once',
    workers: 'main',
    takesTurns: true,
    pressure: 'overlap',
    checkTrials: { calls: 2, load: 0 },
    alsoCountsAgainst: EVERY_USE,
  }),
  collect: mode({
    summary: 'garbage collection during calls',
    workers: 'main',
    takesTurns: true,
    pressure: 'collection',
    checkTrials: { calls: 1, load: 0 },
    alsoCountsAgainst: EVERY_USE,
  }),
  hammer: mode({
    summary: 'threads calling in a tight loop',
    concurrentThreads: true,
    pressure: 'tight-loop',
    checkTrials: { calls: 16, load: 0 },
    alsoCountsAgainst: ['vitest-threads', 'worker-pool'],
  }),
  recycle: mode({
    summary: 'many workers coming and going',
    takesTurns: true,
    pressure: 'turnover',
    checkTrials: { calls: 1, load: 1 },
    // A test run ends before a leak can matter, and `sequential` shows its other faults.
    alsoCountsAgainst: ['worker-pool'],
  }),
  sequential: mode({
    summary: 'one worker after another',
    firstLook: 3,
    suitsLoading: true,
    takesTurns: true,
    checkTrials: { calls: 2, load: 2 },
    neededBy: ['vitest-threads', 'worker-pool'],
  }),
  handover: mode({
    summary: 'workers taking turns',
    takesTurns: true,
    // Nothing in it depends on timing.
    checkTrials: { calls: 1, load: 1 },
    // Not needed for a clear verdict, since the watcher does not run on every system.
    alsoCountsAgainst: ['vitest-threads', 'worker-pool'],
    // One when it starts, one after the worker before it has ended, and one after the next has started.
    turns: (worker, workers) => 1 + Number(worker > 0) + Number(worker < workers - 1),
    checksRules: true,
  }),
  'terminate-idle': mode({
    summary: 'terminate() of an idle worker',
    concurrentThreads: true,
    terminatesIdle: true,
    checkTrials: { calls: 3, load: 3 },
    neededBy: ['vitest-threads', 'worker-pool'],
  }),
  terminate: mode({
    summary: 'terminate() of a busy worker',
    firstLook: 4,
    concurrentThreads: true,
    interrupts: true,
    checkTrials: { calls: 20, load: 1 },
    neededBy: ['vitest-threads', 'worker-pool'],
  }),
  'exit-busy': mode({
    summary: 'process.exit() with busy workers',
    firstLook: 2,
    concurrentThreads: true,
    interrupts: true,
    checkTrials: { calls: 20, load: 2 },
    neededBy: ['worker-pool'],
  }),
  'worker-throw': mode({
    summary: 'an uncaught error in a busy worker',
    concurrentThreads: true,
    interrupts: true,
    checkTrials: { calls: 5, load: 1 },
    neededBy: ['worker-pool'],
  }),
  'stop-sweep': mode({
    summary: 'a stop at each Node-API call',
    takesTurns: true,
    interrupts: true,
    sweeps: true,
    checkTrials: { calls: 1, load: 1 },
    // No use needs it, since an addon that cannot be swept is still tested by the modes that stop workers at random.
    alsoCountsAgainst: ['vitest-threads', 'worker-pool'],
  }),
  reevaluate: mode({
    summary: 'its JavaScript evaluated again',
    firstLook: 6,
    workers: 'main',
    takesTurns: true,
    reevaluates: true,
    checkTrials: { calls: 1, load: 1 },
    alsoCountsAgainst: ['vitest-vm', 'jest'],
  }),
  realm: mode({
    summary: 'a new vm context for each load',
    firstLook: 5,
    workers: 'main',
    takesTurns: true,
    reevaluates: true,
    newRealms: true,
    checkTrials: { calls: 1, load: 1 },
    neededBy: ['vitest-vm', 'jest'],
  }),
}

/** The mode of every cell whose subject is a command. No workload can be run in it, so it is not in the table. */
const COMMAND: ModeTraits = {
  ...TABLE.serial,
  summary: 'a command, run as it is',
  runsCommand: true,
  isBaseline: false,
  byDefault: { run: false, check: false },
  uses: { neededBy: [], alsoCountsAgainst: [] },
}

export type ModeName = WorkloadMode | 'command'
export const MODES: Record<ModeName, ModeTraits> = { ...TABLE, command: COMMAND }
export const MODE_NAMES = Object.keys(TABLE) as WorkloadMode[]

/** The modes whose rows pass a test, in the table's order. */
export function modesWhere(test: (traits: ModeTraits) => boolean): ModeName[] {
  return MODE_NAMES.filter((name) => test(MODES[name]))
}
