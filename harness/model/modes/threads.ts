import type { ModeTraits } from './traits.js'

export const threads: ModeTraits = {
  summary: 'worker threads',
  workers: 'threads',
  isBaseline: false,
  isPlain: true,
  concurrentThreads: true,
  takesTurns: false,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: true, check: true },
  checkTrials: { calls: 4, load: 2 },
  uses: { neededBy: ['worker-pool'], alsoCountsAgainst: ['vitest-threads'] },
}
