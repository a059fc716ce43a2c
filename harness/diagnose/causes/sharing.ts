// Causes that lie in what threads, or calls that overlap, have in common.
import { HANDLE_FRAME, KEEPS_HANDLES, WRONG_ISOLATE } from '../../host/runtime/node-symbols.js'
import { abortIn, has } from '../../verdict/frames.js'
import { looksCorrupt } from '../corruption.js'
import { spins } from '../race.js'
import { type CauseDefinition, type Evidence, matched, passes, where } from './rule.js'

/** Node-API is called from a thread that runs no JavaScript. */
export const wrongThread: CauseDefinition = {
  code: 'wrong-thread',
  misuses: ['wrong-thread'],
  remedy:
    "Make the call on the JavaScript thread: in the async work's complete callback, or through a thread-safe function.",
}

/** Something of Node-API's is used after Node has freed it. */
export const usedAfterTeardown: CauseDefinition = {
  code: 'used-after-teardown',
  misuses: ['after-teardown', 'after-delete', 'after-release', 'after-closing'],
  remedy:
    'Keep each handle in instance data (napi_set_instance_data), not in a static, and forget it once it is deleted, released or answered with napi_closing. Stop native threads in a cleanup hook.',
  workarounds: ['processes'],
}

/** One thread uses another's JavaScript value. */
export const sharedHandle: CauseDefinition = {
  code: 'shared-handle',
  misuses: ['other-environment'],
  async match({ fault, example, stack, addon, setup, isStopping, binaries, contrast }) {
    const keeper = binaries.find(({ imported }) => imported.some((name) => KEEPS_HANDLES.test(name)))
    if (fault.outcome !== 'crashed' || keeper === undefined || !setup.workerThreads) return null
    const refusal = WRONG_ISOLATE.exec(example.stderr)?.[0]
    // A thread that runs no JavaScript has no values of its own, so its crash in V8 is another mistake.
    const isInV8 = stack?.worker !== undefined && abortIn(stack) === null && has(addon?.called ?? [], HANDLE_FRAME)
    if (refusal === undefined && !isInV8) return null
    // A crash that goes away when workers are left to finish is a fault of teardown, not of sharing.
    // One that needs a tight loop is a race, in which V8 is only the first to meet the corrupt memory.
    const needsPlainRun = refusal === undefined && (isStopping || setup.pressure === 'tight-loop')
    if (needsPlainRun && !(await contrast('uninterrupted'))?.fault) return null
    const alone = await contrast('one-worker')
    if (alone?.fault) return null
    const what = refusal ? `V8 stopped with "${refusal}"` : 'V8 crashed on a value from the addon'
    const globals = keeper.exported.filter(
      (name) => /constructor|template|persistent/i.test(name) && !/[(<]|^_Z| /.test(name),
    )
    const suspects = globals.length > 0 ? ` Symbols to look at: ${globals.slice(0, 3).join(', ')}.` : ''
    const caller = addon ? `,${where(stack, 'called from')}` : ''
    return matched(`${what}${caller}.${passes(alone, 'with one worker thread')}${suspects}`, alone)
  },
  remedy:
    'Move references to JavaScript values out of globals and statics, into instance data (napi_set_instance_data).',
  workarounds: ['processes', 'one-worker'],
}

/** Calls that overlap on one thread get in each other's way. */
export const notReentrant: CauseDefinition = {
  code: 'not-reentrant',
  async matchByContrast({ fault, stack, addon, setup, contrast }) {
    if (setup.pressure !== 'overlap' || fault.phase === 'load') return null
    const plain = await contrast('one-at-a-time')
    if (plain?.fault !== null) return null
    return matched(
      `It fails when calls overlap on one thread, and passes ${plain.trials} trials with one call at a time.${addon ? ` It crashed${where(stack)}.` : ''}`,
      plain,
    )
  },
  remedy: 'Give each call its own state, queue the calls, or throw an error while another is in flight.',
  workarounds: ['one-at-a-time'],
}

/** Threads share memory without a lock. */
export const dataRace: CauseDefinition = {
  code: 'data-race',
  match({ fault }) {
    if (fault.needsSharedBinary) return matched(`${fault.message}.`)
    if (fault.report?.kind !== 'data race') return null
    const global = /Location is global '([^']+)'/.exec(fault.detail ?? '')?.[1]
    return matched(
      `ThreadSanitizer saw two threads use ${global ? `the global "${global}"` : 'the same memory'} without a lock.`,
    )
  },
  async matchByContrast(evidence) {
    const { setup, contrast } = evidence
    const symptom = setup.concurrentThreads ? await symptomOfRace(evidence) : null
    const processes = symptom === null ? undefined : await contrast('processes')
    if (processes?.fault !== null) return null
    const alone = await contrast('one-worker')
    if (alone ? alone.fault !== null : evidence.binaries.length === 0) return null
    const clean =
      setup.pressure === 'tight-loop'
        ? `${processes.trials} trials pass in which one worker thread calls for as long`
        : `${processes.trials} trials in child processes pass${alone ? `, and ${alone.trials} with one worker thread` : ''}`
    return matched(`${symptom} only when threads share a process: ${clean}.`, processes, alone)
  },
  remedy: 'Give each call or thread its own memory, or guard the shared memory with a lock.',
  workarounds: ['processes', 'one-worker'],
}

/** How the trial went wrong, if a race could be the reason. */
async function symptomOfRace(evidence: Evidence): Promise<string | null> {
  const { fault, stack, setup, contrast } = evidence
  if (fault.outcome === 'wrong-result') return 'Values are wrong'
  // A crash that comes with a few calls is more often state that one thread set up and another lacks.
  if (setup.pressure !== 'tight-loop' || fault.phase === 'load' || !(spins(evidence) || looksCorrupt(evidence)))
    return null
  // Corrupt memory may show only as the workers end. If they fail to end in plain threads too, that is the fault.
  if (fault.phase !== 'call' && (await contrast('uninterrupted'))?.fault) return null
  return `It ${spins(evidence) ? 'spins for ever' : 'crashes'}${where(stack)}`
}
