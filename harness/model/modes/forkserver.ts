import type { ModeTraits } from './traits.js'

export const forkserver: ModeTraits = {
  summary: 'fork(2) from a clean server process',
  workers: 'forkserver',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: false,
  interrupts: false,
  reevaluates: false,
  forks: true,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: false, check: false },
  checkTrials: { calls: 5, load: 3 },
  uses: { neededBy: [], alsoCountsAgainst: [] },
}
