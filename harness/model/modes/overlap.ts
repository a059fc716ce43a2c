import type { ModeTraits } from './traits.js'

export const overlap: ModeTraits = {
  summary: 'many calls in flight at once on one thread',
  workers: 'main',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: true,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: 'overlap',
  byDefault: { run: false, check: true },
  checkTrials: { calls: 2, load: 0 },
  uses: {
    neededBy: [],
    alsoCountsAgainst: ['vitest-threads', 'vitest-forks', 'vitest-vm', 'jest', 'worker-pool', 'child-process'],
  },
}
