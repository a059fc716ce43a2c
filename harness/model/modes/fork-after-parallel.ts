import type { ModeTraits } from './traits.js'

export const forkAfterParallel: ModeTraits = {
  summary: 'fork(2) after the parent has called',
  workers: 'fork-after-parallel',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: false,
  interrupts: false,
  reevaluates: false,
  forks: true,
  forksAfterCall: true,
  pressure: null,
  byDefault: { run: false, check: false },
  checkTrials: { calls: 5, load: 3 },
  uses: { neededBy: [], alsoCountsAgainst: [] },
}
