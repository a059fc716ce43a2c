/** What the supervising side needs to know about a mode. What the mode does is in `harness/cell/modes`. */
export interface ModeTraits {
  summary: string
  /** Uses the fork(2) system call, and so needs the native process helper. */
  forks?: true
  /** Calls the workload from several threads of one process at once. */
  concurrentThreads?: true
  /** Calls the workload in a fork(2) child of a process that has already called it. */
  forksAfterCall?: true
  /** Interrupts its workers during their calls, so what it finds depends on timing. */
  interrupts?: true
}

const TABLE = {
  serial: { summary: "the main thread makes every worker's calls" },
  threads: { summary: 'worker threads', concurrentThreads: true },
  fork: { summary: 'child_process.fork workers' },
  spawn: { summary: 'spawned processes without an IPC channel' },
  'os-fork': { summary: 'fork(2) before the parent has called', forks: true },
  forkserver: { summary: 'fork(2) from a clean server process', forks: true },
  'fork-after-parallel': { summary: 'fork(2) after the parent has called', forks: true, forksAfterCall: true },
  random: { summary: 'a seeded mix of threads and processes' },
  'main-first': { summary: 'the main thread, worker threads, the main thread again', concurrentThreads: true },
  sequential: { summary: 'one worker thread after another' },
  terminate: { summary: 'worker.terminate() during the calls', concurrentThreads: true, interrupts: true },
  'exit-busy': { summary: 'process.exit(0) while workers are calling', concurrentThreads: true, interrupts: true },
  'worker-throw': { summary: 'an uncaught error with calls in flight', concurrentThreads: true, interrupts: true },
  reevaluate: { summary: 'the wrapper evaluated again over the loaded binary' },
} as const satisfies Record<string, ModeTraits>

export type ModeName = keyof typeof TABLE
export const MODES: Record<ModeName, ModeTraits> = TABLE
export const MODE_NAMES = Object.keys(TABLE) as ModeName[]

/** The modes that `random` mixes: each names one way to start a worker. */
export type WorkerKind = 'threads' | 'fork' | 'spawn' | 'os-fork' | 'forkserver' | 'fork-after-parallel'
