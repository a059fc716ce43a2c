import type { ModeTraits } from './traits.js'

export const recycle: ModeTraits = {
  summary: 'many workers in turn, with what they leave behind measured',
  workers: 'threads',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: true,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: 'turnover',
  byDefault: { run: false, check: true },
  checkTrials: { calls: 1, load: 1 },
  // A test run ends before a leak can matter, and `sequential` shows its other faults.
  uses: { neededBy: [], alsoCountsAgainst: ['worker-pool'] },
}
