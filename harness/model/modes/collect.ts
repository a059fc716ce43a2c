import type { ModeTraits } from './traits.js'

export const collect: ModeTraits = {
  summary: 'garbage collections during and between the calls',
  workers: 'main',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: true,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: 'collection',
  byDefault: { run: false, check: true },
  checkTrials: { calls: 1, load: 0 },
  uses: {
    neededBy: [],
    alsoCountsAgainst: ['vitest-threads', 'vitest-forks', 'vitest-vm', 'jest', 'worker-pool', 'child-process'],
  },
}
