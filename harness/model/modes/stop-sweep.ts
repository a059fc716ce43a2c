import type { ModeTraits } from './traits.js'

export const stopSweep: ModeTraits = {
  summary: 'a worker stopped at each place where the addon calls Node-API',
  workers: 'threads',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: true,
  interrupts: true,
  sweeps: true,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: false, check: true },
  checkTrials: { calls: 1, load: 1 },
  // No use needs it, since an addon that cannot be swept is still tested by the modes that stop workers at random.
  uses: { neededBy: [], alsoCountsAgainst: ['vitest-threads', 'worker-pool'] },
}
