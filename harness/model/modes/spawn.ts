import type { ModeTraits } from './traits.js'

export const spawn: ModeTraits = {
  summary: 'spawned processes without an IPC channel',
  workers: 'spawn',
  isBaseline: false,
  isPlain: true,
  concurrentThreads: false,
  takesTurns: false,
  interrupts: false,
  reevaluates: false,
  forks: false,
  forksAfterCall: false,
  pressure: null,
  byDefault: { run: true, check: false },
  checkTrials: { calls: 5, load: 3 },
  uses: { neededBy: [], alsoCountsAgainst: ['child-process'] },
}
