import type { ModeTraits } from './traits.js'

export const terminateIdle: ModeTraits = {
  summary: 'worker.terminate() after the calls',
  workers: 'threads',
  isBaseline: false,
  concurrentThreads: true,
  takesTurns: false,
  interrupts: false,
  terminatesIdle: true,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: false, check: true },
  checkTrials: { calls: 3, load: 3 },
  uses: { neededBy: ['vitest-threads', 'worker-pool'], alsoCountsAgainst: [] },
}
