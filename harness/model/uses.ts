// The ways that people run code, for each of which `check` gives an answer. Each mode's row says which uses it bears on.
import type { Condition } from './condition.js'

export const USE_IDS = ['vitest-threads', 'vitest-forks', 'vitest-vm', 'jest', 'worker-pool', 'child-process'] as const
export type UseId = (typeof USE_IDS)[number]

export interface Use {
  title: string
  /** For a narrow column, if the title is long. */
  shortTitle?: string
  /**
   * How the runner ends its workers, which decides the faults that it hides. A `terminated` thread is torn down, but
   * no open handle can keep it alive. A `killed` process runs none of its exit code. Workers that `exit` hide nothing.
   */
  ending: 'terminated' | 'killed' | 'exit'
  /** Set for a program that runs tests, as against a way to start workers. */
  isTestRunner?: true
  /** What to add if its only faults come as the process exits. */
  exitNote?: string
  /** Each condition in the words of this use's users. */
  conditions: Record<Condition, string>
}

/** How a project was found to run. */
export interface ProjectUses {
  uses: UseId[]
  runners: string[]
  /** A pool of worker threads that it depends on, or else one of its files that starts a worker. */
  threadPool: string | null
  startsWorkers: string | null
}

const IN_A_TEST_FILE: Use['conditions'] = {
  'call-in-flight': 'only if a call is still running when a test file ends',
  'stopped-while-loading': 'only if a test file is stopped while it loads the package',
}
export const IN_A_WORKER: Use['conditions'] = {
  'call-in-flight': 'only if a worker is stopped during a call',
  'stopped-while-loading': 'only if a worker is stopped while it loads the package',
}

export const USES: Record<UseId, Use> = {
  'vitest-threads': { title: 'Vitest threads', ending: 'terminated', isTestRunner: true, conditions: IN_A_TEST_FILE },
  'vitest-forks': { title: 'Vitest forks', ending: 'killed', isTestRunner: true, conditions: IN_A_TEST_FILE },
  'vitest-vm': { title: 'Vitest vmForks', ending: 'killed', isTestRunner: true, conditions: IN_A_TEST_FILE },
  jest: {
    title: 'Jest',
    ending: 'exit',
    exitNote: 'at exit, which shows only when Jest runs in band, as it does for a single test file',
    isTestRunner: true,
    conditions: IN_A_TEST_FILE,
  },
  'worker-pool': {
    title: 'Worker pools that recycle or terminate workers',
    shortTitle: 'Worker pools',
    ending: 'terminated',
    conditions: IN_A_WORKER,
  },
  'child-process': { title: 'Child processes', ending: 'exit', conditions: IN_A_WORKER },
}
