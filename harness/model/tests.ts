// A project's own tests as a workload. A mode runs their command, and decides only where the runner runs the tests.
import type { ModeName } from './modes.js'
import type { UseId } from './uses.js'

/** The name of the workload that `check` and `scan` make of a command. */
export const TESTS = 'tests'

/**
 * - `unchanged` is wherever the command puts them.
 * - `processes` is the main thread of a process, and `contexts` a `vm` context there.
 * - `threads` is the runner's own worker threads. For a runner that has none, it is two of ours, one after the other.
 * - `together` is two copies of the runner at once, each in a worker thread of one process.
 */
export type Placement = 'unchanged' | 'processes' | 'contexts' | 'threads' | 'together'

export interface TestsMode {
  placement: Placement
  isStressed?: true
  /** Once the tests have loaded the addon, another thread loads it and ends. Then they go on. */
  hasVisitor?: true
  /** Its trials in `check` and `scan`. With 0 they leave it out. */
  trials: number
  /** The uses that the tests clear only if it ran clean. */
  neededBy: readonly UseId[]
}

/** The modes that can run tests. A fault in one counts against the same uses as a workload's would. */
export const TESTS_MODES: Partial<Record<ModeName, TestsMode>> = {
  serial: { placement: 'unchanged', trials: 0, neededBy: [] },
  fork: { placement: 'processes', trials: 1, neededBy: ['vitest-forks', 'vitest-vm', 'jest', 'child-process'] },
  collect: {
    placement: 'processes',
    isStressed: true,
    trials: 1,
    neededBy: ['vitest-forks', 'vitest-vm', 'jest', 'child-process'],
  },
  realm: { placement: 'contexts', trials: 1, neededBy: ['vitest-vm', 'jest'] },
  sequential: { placement: 'threads', isStressed: true, trials: 1, neededBy: ['vitest-threads', 'worker-pool'] },
  handover: { placement: 'threads', isStressed: true, hasVisitor: true, trials: 1, neededBy: ['worker-pool'] },
  threads: { placement: 'together', trials: 1, neededBy: ['worker-pool'] },
  'stop-sweep': { placement: 'threads', trials: 1, neededBy: ['vitest-threads', 'worker-pool'] },
}
