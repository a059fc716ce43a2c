import type { ModeTraits } from './traits.js'

export const hammer: ModeTraits = {
  summary: 'worker threads that call in a tight loop',
  workers: 'threads',
  isBaseline: false,
  concurrentThreads: true,
  takesTurns: false,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: 'tight-loop',
  byDefault: { run: false, check: true },
  checkTrials: { calls: 16, load: 0 },
  uses: { neededBy: [], alsoCountsAgainst: ['vitest-threads', 'worker-pool'] },
}
