import type { ModeTraits } from './traits.js'

export const reevaluate: ModeTraits = {
  summary: 'the wrapper evaluated again over the loaded binary',
  workers: 'main',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: true,
  interrupts: false,
  reevaluates: true,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: false, check: true },
  checkTrials: { calls: 1, load: 1 },
  uses: { neededBy: [], alsoCountsAgainst: ['vitest-vm', 'jest'] },
}
