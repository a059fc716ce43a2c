// Causes that lie in what a thread frees, or fails to free, when it ends.
import { REGISTERS_CLEANUP } from '../../host/runtime/node-symbols.js'
import { heldLoop } from '../../verdict/held-loop.js'
import { holdersText } from '../../verdict/holder-text.js'
import { crashAtExit } from './crashing.js'
import {
  ASSERTION,
  type CauseDefinition,
  cleanupStepOf,
  type Evidence,
  freeingStack,
  type Match,
  matched,
  passes,
  where,
} from './rule.js'

/** A thread-safe function, worker or handle keeps an event loop running when there is no more to do. */
export const heldOpen: CauseDefinition = {
  code: 'held-open',
  match(evidence) {
    const loop = heldLoop(evidence)
    if (loop === null) return null
    const when = evidence.fault.scene ? 'No JavaScript was running' : 'The calls finished'
    const subject = loop.worker === null ? 'the process' : `worker ${loop.worker}`
    const text = `${when}, but ${subject} is kept alive by ${holdersText(loop.holders, '1', evidence.fault.scene?.folder)}.`
    if (loop.isCertain) return matched(text)
    return { evidence: `${text} It may have been waiting for work that was still to come.`, doubt: 'It timed out.' }
  },
  explains: ['teardown-deadlock'],
  remedy:
    'Unref it while it has no work (napi_unref_threadsafe_function, uv_unref, or unref() in JavaScript), or offer a function that closes it.',
  lastResort:
    "Close, clear or terminate it when all work is done, through the package's function for that if it has one. Otherwise end with process.exit().",
}

/** Each worker leaves memory, threads or descriptors behind. */
export const leakPerWorker: CauseDefinition = {
  code: 'leak-per-worker',
  // A process that is left behind is `leaked` too, but in the phase `exit`.
  match: ({ fault }) =>
    fault.outcome === 'leaked' && fault.phase === 'teardown'
      ? matched('The process kept growing as workers came and went, after warm-up and garbage collection.')
      : null,
  remedy:
    'Release what the addon sets up for a worker in a cleanup hook (napi_add_env_cleanup_hook), or in the finalizer of its instance data.',
  workarounds: ['main-loads-first', 'processes'],
}

/** One worker's end destroys what other threads still use. */
export const freedSharedState: CauseDefinition = {
  code: 'freed-shared-state',
  match: async (evidence) => freedByAnotherThread(evidence) ?? (await cleanedUpTwice(evidence)),
  matchByContrast: goneWhenNoWorkerEndsEarly,
  explains: ['teardown-order', 'memory-error'],
  remedy:
    'Count the threads that use process-wide state and free it with the last, or never free it, or give each thread its own (napi_set_instance_data).',
  workarounds: ['processes'],
}

function freedByAnotherThread(evidence: Evidence): Match | null {
  const freed = freeingStack(evidence)
  const step = cleanupStepOf(freed)
  if (step === null || evidence.stack?.thread === freed?.thread) return null
  return matched(
    `As a worker ended, its ${step} freed memory${where(freed)}. AddressSanitizer then saw another thread use it${where(evidence.stack)}.`,
  )
}

/** Cleanup that crashes only beside other workers, even when all of them finish, meets what they have freed. */
async function cleanedUpTwice({ fault, stack, setup, contrast }: Evidence): Promise<Match | null> {
  const step = cleanupStepOf(stack)
  if (step === null || fault.outcome !== 'crashed' || !setup.workerThreads) return null
  if (cleanupStepOf((await contrast('uninterrupted'))?.fault?.stack) === null) return null
  const alone = await contrast('one-worker')
  if (alone?.fault !== null) return null
  const evidence = `A ${step}${where(stack, 'at')} crashes only when another worker ends too.`
  return matched(evidence + passes(alone, 'with one worker thread'), alone)
}

async function goneWhenNoWorkerEndsEarly(evidence: Evidence): Promise<Match | null> {
  const { fault, stack, addon, threads, binaries, contrast } = evidence
  const cleaner = binaries.find(({ imported }) => imported.some((name) => REGISTERS_CLEANUP.test(name)))
  const isInUse = fault.phase === 'load' || fault.phase === 'call'
  if (fault.outcome !== 'crashed' || !isInUse || addon === null || cleaner === undefined) return null
  const ended = threads.find(
    ({ kind, pid, worker, exitCode, binaries: used }) =>
      kind === 'threads' &&
      pid === fault.pid &&
      worker !== stack?.worker &&
      exitCode !== null &&
      used.includes(cleaner.file),
  )
  if (ended === undefined) return null
  // In this contrast as many workers make as many calls, but none ends before all have finished.
  const together = await contrast('uninterrupted')
  if (together?.fault) return null
  return matched(
    `Another thread crashed${where(stack)} after worker ${ended.worker} had ended, and the addon registers code to run at a worker's end.${passes(together, 'in which no worker ends before the others finish')}`,
    together,
  )
}

/** A finalizer or cleanup hook crashes on what is still open, or on what an earlier one has freed. */
export const teardownOrder: CauseDefinition = {
  code: 'teardown-order',
  match(evidence) {
    const { fault, stack, example } = evidence
    const freed = freeingStack(evidence)
    // An overflow is no matter of order, and nor is memory that another thread has freed.
    if (fault.report ? freed?.thread !== stack?.thread : fault.outcome !== 'crashed') return null
    const step = cleanupStepOf(stack)
    if (step === null) return null
    const assertion = ASSERTION.exec(example.stderr)?.[0]
    const what = freed ? `used memory that had been freed${where(freed)}` : 'crashed'
    return matched(
      `While its thread was ending, a ${step}${where(stack, 'at')} ${what}${assertion ? `: ${assertion}` : ''}.`,
    )
  },
  matchBroadly: crashAtExit,
  explains: ['memory-error'],
  remedy:
    'When a thread ends, Node finalizes every object, in use or not. Close what is still open in one cleanup hook, dependents first, and let finalizers run in any order.',
  workarounds: ['uninterrupted'],
  lastResort: "Close the package's cursors, streams and connections before a worker or the process ends.",
}
