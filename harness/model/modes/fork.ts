import type { ModeTraits } from './traits.js'

export const fork: ModeTraits = {
  summary: 'child_process.fork workers',
  workers: 'fork',
  isBaseline: false,
  isPlain: true,
  concurrentThreads: false,
  takesTurns: false,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: true, check: true },
  checkTrials: { calls: 2, load: 1 },
  uses: { neededBy: ['vitest-forks', 'vitest-vm', 'jest', 'child-process'], alsoCountsAgainst: [] },
}
