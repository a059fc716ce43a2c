import type { ModeTraits } from './traits.js'

export const serial: ModeTraits = {
  summary: "the main thread makes every worker's calls",
  workers: 'main',
  isBaseline: true,
  isPlain: true,
  concurrentThreads: false,
  takesTurns: true,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: true, check: true },
  checkTrials: { calls: 1, load: 1 },
  uses: {
    neededBy: [],
    alsoCountsAgainst: ['vitest-threads', 'vitest-forks', 'vitest-vm', 'jest', 'worker-pool', 'child-process'],
  },
}
