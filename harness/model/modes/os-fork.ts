import type { ModeTraits } from './traits.js'

export const osFork: ModeTraits = {
  summary: 'fork(2) before the parent has called',
  workers: 'os-fork',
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
