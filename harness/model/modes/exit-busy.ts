import type { ModeTraits } from './traits.js'

export const exitBusy: ModeTraits = {
  summary: 'process.exit(0) while workers are calling',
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
  checkTrials: { calls: 20, load: 2 },
  uses: { neededBy: ['worker-pool'], alsoCountsAgainst: [] },
}
