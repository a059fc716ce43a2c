import type { ModeTraits } from './traits.js'

export const mainFirst: ModeTraits = {
  summary: 'the main thread, worker threads, the main thread again',
  workers: 'threads',
  isBaseline: false,
  concurrentThreads: true,
  takesTurns: false,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: false, check: true },
  checkTrials: { calls: 2, load: 2 },
  uses: { neededBy: ['worker-pool'], alsoCountsAgainst: [] },
}
