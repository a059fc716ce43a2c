import type { ModeTraits } from './traits.js'

export const workerThrow: ModeTraits = {
  summary: 'an uncaught error with calls in flight',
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
  checkTrials: { calls: 5, load: 1 },
  uses: { neededBy: ['worker-pool'], alsoCountsAgainst: [] },
}
