import type { ModeTraits } from './traits.js'

export const handover: ModeTraits = {
  summary: "worker threads take turns as they come and go, with Node-API's rules checked",
  workers: 'threads',
  isBaseline: false,
  concurrentThreads: false,
  takesTurns: true,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: false, check: true },
  // Nothing in it depends on timing.
  checkTrials: { calls: 1, load: 1 },
  // Not needed for a clear verdict, since the watcher does not run on every system.
  uses: { neededBy: [], alsoCountsAgainst: ['vitest-threads', 'worker-pool'] },
  // One when it starts, one after the worker before it has ended, and one after the next has started.
  turns: (worker, workers) => 1 + Number(worker > 0) + Number(worker < workers - 1),
  checksRules: true,
}
