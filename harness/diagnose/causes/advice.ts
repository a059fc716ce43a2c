import { MODES, type ModeName } from '../../model/modes.js'
import type { Cause } from '../../model/result.js'
import type { Change, Evidence } from './evidence.js'

interface Advice {
  /** The maintainer's fix. */
  remedy: string
  /** What a user can change, the least trouble first. */
  workarounds: Change[]
}

/** Each has a page in docs/causes. */
export const ADVICE = {
  'not-context-aware': {
    remedy:
      'Register with NODE_MODULE_INIT(), NAN_MODULE_WORKER_ENABLED or current Node-API headers, and keep state per thread.',
    workarounds: ['main-loads-first', 'processes'],
  },
  'unloaded-code': {
    remedy: 'Link the addon with -z nodelete, or remove its thread destructors and callbacks in a cleanup hook.',
    workarounds: ['main-loads-first', 'processes'],
  },
  'throw-during-teardown': {
    remedy:
      'Return quietly when a Node-API call fails in a stopping worker. With node-addon-api, update it and define NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS.',
    workarounds: ['uninterrupted', 'processes'],
  },
  'shared-handle': {
    remedy:
      'Move references to JavaScript values out of globals and statics, into instance data (napi_set_instance_data).',
    workarounds: ['processes', 'one-worker'],
  },
  'silent-fallback': {
    remedy: 'Make the binary load in every thread, and warn or throw when the package falls back to JavaScript.',
    workarounds: ['processes'],
  },
  'teardown-deadlock': {
    remedy:
      "In a cleanup hook, release the worker's locks and wake the threads that wait for it, before waiting for them.",
    workarounds: ['uninterrupted', 'processes'],
  },
  'data-race': {
    remedy: 'Give each call or thread its own memory, or guard the shared memory with a lock.',
    workarounds: ['processes', 'one-worker'],
  },
  'evaluated-twice': {
    remedy: "Leave the binary's exports unchanged in the JavaScript wrapper, or make the changes safe to repeat.",
    workarounds: ['one-evaluation'],
  },
  unknown: {
    remedy: 'Send this report to the maintainer, with the reproduction if there is one.',
    workarounds: ['uninterrupted', 'main-loads-first', 'processes'],
  },
} satisfies Record<string, Advice>

export type CauseCode = keyof typeof ADVICE

/** Whom the advice is for, and what it is about. */
export interface Situation {
  /** Whether the target is the user's own code, and not an installed package. */
  isOwn: boolean
  /** Whether a workload of the user's throws even in `serial`. */
  workloadThrows: boolean
}

export function chooseRemedy(code: CauseCode, { isOwn, workloadThrows }: Situation): string {
  if (code !== 'unknown') return ADVICE[code].remedy
  if (workloadThrows)
    return 'It fails without any threads or child processes, so first check how the workload calls it.'
  return isOwn
    ? 'Start from the evidence in this report. In native code, a build with -g gives source lines, and a sanitizer finds memory errors and races.'
    : ADVICE.unknown.remedy
}

const usesThreads = (mode: ModeName) => MODES[mode].workers === 'threads'

const WORKAROUNDS: Record<Change, { text: string; suits: (mode: ModeName) => boolean }> = {
  'main-loads-first': { text: 'Load the package on the main thread before any worker starts.', suits: usesThreads },
  processes: { text: 'Use child processes in place of worker threads (in Vitest, pool: "forks").', suits: usesThreads },
  'one-worker': { text: 'Load the package in one thread only.', suits: usesThreads },
  uninterrupted: {
    text: 'Let calls finish and workers end by themselves before terminating them or exiting.',
    suits: (mode) => MODES[mode].interrupts,
  },
  'one-evaluation': {
    text: 'Evaluate the package once in a process (in Jest, load it outside the sandbox or give each test file a process).',
    suits: (mode) => MODES[mode].reevaluates,
  },
}

/**
 * The first workaround that a contrast run shows to work. FinishedCell that, the first that no run refuted, as untested.
 * For an unknown cause, nothing is suggested on a guess.
 */
export async function chooseWorkaround(
  code: CauseCode,
  { mode, contrast }: Pick<Evidence, 'mode' | 'contrast'>,
): Promise<Cause['workaround']> {
  let untested: Cause['workaround'] = null
  for (const change of ADVICE[code].workarounds) {
    const { text, suits } = WORKAROUNDS[change]
    if (!suits(mode)) continue
    const result = await contrast(change)
    if (result?.fault === null && result.conclusive) {
      return { text: `${text} Tried against the fault in ${mode}: 0 of ${result.trials} trials failed.`, tested: true }
    }
    if (result?.fault || code === 'unknown') continue
    const tried = result ? ` It passed ${result.trials} trials, too few to rule out luck.` : ''
    untested ??= { text: text + tried, tested: false }
  }
  return untested
}
