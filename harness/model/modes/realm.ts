import type { ModeTraits } from './traits.js'

export const realm: ModeTraits = {
  summary: 'the wrapper in one new vm context after another',
  workers: 'main',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: true,
  interrupts: false,
  reevaluates: true,
  newRealms: true,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: false, check: true },
  checkTrials: { calls: 1, load: 1 },
  uses: { neededBy: ['vitest-vm', 'jest'], alsoCountsAgainst: [] },
}
