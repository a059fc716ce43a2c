import type { ModeTraits } from './traits.js'

export const sequential: ModeTraits = {
  summary: 'one worker thread after another',
  workers: 'threads',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: true,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: false, check: true },
  checkTrials: { calls: 2, load: 2 },
  uses: { neededBy: ['vitest-threads', 'worker-pool'], alsoCountsAgainst: [] },
}
