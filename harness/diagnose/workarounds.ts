import { MODES, type ModeName } from '../model/modes.js'
import type { Cause } from '../model/result.js'
import type { CauseDefinition } from './cause.js'
import type { Change, Evidence } from './evidence.js'

const usesThreads = (mode: ModeName) => MODES[mode].workers === 'threads'

/** Each change as advice to a user, and the modes whose faults it could end. */
const WORKAROUNDS: Record<Change, { text: string; suits: (mode: ModeName) => boolean } | null> = {
  collections: null,
  'one-at-a-time': {
    text: 'Let each call finish before starting the next, for example through a queue.',
    suits: (mode) => MODES[mode].pressure === 'overlap',
  },
  'main-loads-first': { text: 'Load the package on the main thread before any worker starts.', suits: usesThreads },
  processes: { text: 'Use child processes in place of worker threads (in Vitest, pool: "forks").', suits: usesThreads },
  'one-worker': { text: 'Load the package in one thread only.', suits: usesThreads },
  uninterrupted: {
    text: 'Let calls finish and workers end by themselves before terminating them or exiting.',
    suits: (mode) => MODES[mode].interrupts,
  },
  'one-realm': {
    text: 'Run the package in the realm of its binary (in Vitest, pool: "forks"; in Jest, an environment that shares the outer classes).',
    suits: (mode) => MODES[mode].newRealms === true,
  },
  'one-evaluation': {
    text: 'Evaluate the package once in a process (in Jest, load it outside the sandbox or give each test file a process).',
    suits: (mode) => MODES[mode].reevaluates,
  },
}

/**
 * The first workaround that a contrast run shows to work. Failing that, the first that no run refuted, as untested.
 * For an unknown cause, nothing is suggested on a guess.
 */
export async function chooseWorkaround(
  { code, workarounds, lastResort }: CauseDefinition,
  { mode, contrast }: Pick<Evidence, 'mode' | 'contrast'>,
): Promise<Cause['workaround']> {
  let untested: Cause['workaround'] = null
  for (const change of workarounds) {
    const workaround = WORKAROUNDS[change]
    if (!workaround?.suits(mode)) continue
    const { text } = workaround
    const result = await contrast(change)
    if (result?.fault === null && result.conclusive) {
      return { text: `${text} Tried against the fault in ${mode}: 0 of ${result.trials} trials failed.`, tested: true }
    }
    if (result?.fault || code === 'unknown') continue
    const tried = result ? ` It passed ${result.trials} trials, too few to rule out luck.` : ''
    untested ??= { text: text + tried, tested: false }
  }
  return untested ?? (lastResort === undefined ? null : { text: lastResort, tested: false })
}
