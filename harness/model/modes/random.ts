import type { ModeTraits } from './traits.js'

export const random: ModeTraits = {
  summary: 'a seeded mix of threads and processes',
  workers: 'mixed',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: false,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: true, check: false },
  checkTrials: { calls: 5, load: 3 },
  uses: { neededBy: [], alsoCountsAgainst: [] },
}
