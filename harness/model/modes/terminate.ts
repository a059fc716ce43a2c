import type { ModeTraits } from './traits.js'

export const terminate: ModeTraits = {
  summary: 'worker.terminate() during the calls',
  workers: 'threads',
  isBaseline: false,
  concurrentThreads: true,
  takesTurns: false,
  interrupts: true,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: false, check: true },
  checkTrials: { calls: 20, load: 1 },
  uses: { neededBy: ['vitest-threads', 'worker-pool'], alsoCountsAgainst: [] },
}
