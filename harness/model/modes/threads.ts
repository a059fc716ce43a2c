import type { ModeTraits } from './traits.js'

export const threads: ModeTraits = {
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
  uses: { neededBy: ['vitest-threads', 'worker-pool'], alsoCountsAgainst: [] },
}
