// Causes that need a worker to be stopped.
import { callText } from '../../model/sweep.js'
import { isEnding, isHang } from '../../verdict/facts.js'
import { abortIn, addonIn, has } from '../../verdict/frames.js'
import { escapedError } from '../corruption.js'
import { ASSERTION, type CauseDefinition, cleanupStepOf, type Evidence, matched, passes, where } from './rule.js'

const FINISHING = 'in which workers finish'

/** An error escapes while a worker is being stopped. */
export const throwDuringTeardown: CauseDefinition = {
  code: 'throw-during-teardown',
  async match(evidence) {
    const { fault, stack, isStopping, contrast } = evidence
    const said = fault.outcome === 'crashed' && isStopping ? escapeIn(evidence) : null
    if (said === null) return null
    // A sweep has seen the same workload end cleanly without the stop, so it needs no contrast.
    if (evidence.stop?.failedCall) return matched(`${failedCallIn(evidence)}. Then an error escaped: ${said}.`)
    const finishing = await contrast('uninterrupted')
    if (finishing?.fault && abortIn(finishing.fault.stack) === abortIn(stack) && looksAlike(finishing.fault, evidence))
      return null
    if (finishing?.fault !== null && !isEnding(fault)) return null
    return matched(
      `While a worker was being stopped, an error escaped${where(stack, 'from')}: ${said}.${passes(finishing, FINISHING)}`,
      finishing,
    )
  },
  explains: ['unchecked-status', 'shared-handle', 'freed-shared-state', 'teardown-order'],
  remedy:
    'Return quietly when a Node-API call fails in a stopping worker. With node-addon-api, update it, define NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS, and set NAPI_VERSION=8, also in any source file that defines it.',
  workarounds: ['uninterrupted', 'processes'],
}

const looksAlike = (one: Pick<Evidence, 'example'>, other: Evidence): boolean =>
  one.example.signal === other.example.signal &&
  (escapedError(one.example.stderr) === null) === (escapedError(other.example.stderr) === null)

/** What escaped, by the words that the process printed or else by its stack. */
function escapeIn({ example, stack, addon, binaries }: Evidence): string | null {
  const abort = abortIn(stack)
  const printed = escapedError(example.stderr)
  if (printed !== null || abort === null) return printed
  if (abort === 'exception') return 'a C++ exception that nothing caught'
  if (abort === 'fatal-error') return 'a call of napi_fatal_error'
  // Where its message cannot be seen, a panic is an abort() in a binary that has Rust's backtraces.
  const isRust = binaries.some(({ file, imported }) => file === addon?.binary && imported.includes('_Unwind_Backtrace'))
  return isRust && example.stderr === '' && cleanupStepOf(stack) === null ? 'a Rust panic' : null
}

function failedCallIn({ stop }: Evidence): string {
  const call = stop?.failedCall
  return call ? `In a worker that had been stopped, ${callText(call)} failed with ${call.status}` : ''
}

/** A Node-API call failed, and the addon asserted that it had not, or used its output. */
export const uncheckedStatus: CauseDefinition = {
  code: 'unchecked-status',
  misuses: ['failed-output'],
  async match(evidence) {
    const { fault, example, stack, stop, isStopping, contrast } = evidence
    if (fault.outcome !== 'crashed' || !isStopping) return null
    const assertion = ASSERTION.exec(example.stderr)?.[0]
    if (stop?.crashedInSameCallback) {
      const then = assertion ? `aborted: ${assertion}` : `went on, and crashed with ${fault.signal} before it returned`
      return matched(`${failedCallIn(evidence)}. The addon ${then}.`)
    }
    // No failed call was seen. But they all fail in such a worker, and nothing else tells the addon of the stop.
    if (abortIn(stack) !== 'abort' || stack?.worker == null || cleanupStepOf(stack) !== null) return null
    const finishing = await contrast('uninterrupted')
    if (finishing?.fault && abortIn(finishing.fault.stack) === 'abort') return null
    return matched(
      `While its worker was being stopped, which makes Node-API's calls fail, the addon aborted${where(stack)}${assertion ? `: ${assertion}` : ''}.${passes(finishing, FINISHING)}`,
      finishing,
    )
  },
  explains: ['shared-handle'],
  remedy:
    'Check the status of each Node-API call, and return at once if it is not napi_ok. Do not assert on it or use what the call should have written: in a worker that is stopping, correct calls fail.',
  workarounds: ['uninterrupted', 'processes'],
}

/** Stopping a worker leaves threads waiting for ever. */
export const teardownDeadlock: CauseDefinition = {
  code: 'teardown-deadlock',
  async match({ fault, example: { stacks }, stack, isStopping, contrast }) {
    if (!isHang(fault) || !(isStopping || isEnding(fault))) return null
    // The idle threads of an addon's pool always wait inside the addon, which proves nothing. So unless the deadlock is
    // proven, a worker or the main thread must be the one that waits.
    const isHeld = stacks.some(
      (one) =>
        one.worker !== undefined && one.activity !== 'running' && (addonIn(one) || has(one.nativeFrames, /RunCleanup/)),
    )
    if (fault.outcome !== 'deadlocked' && !isHeld) return null
    const place = where(stack ?? stacks.find((one) => addonIn(one)))
    if (!isStopping) return place ? matched(`The calls finished, and then a thread waits${place} for ever.`) : null
    const finishing = await contrast('uninterrupted')
    if (finishing?.fault ? isHang(finishing.fault.fault) : !finishing && !place) return null
    const what = place ? `a thread waits${place}` : 'it never ends'
    return matched(`After a worker was stopped, ${what}.${passes(finishing, FINISHING)}`, finishing)
  },
  remedy:
    "In a cleanup hook, release the worker's locks and wake the threads that wait for it, before waiting for them.",
  workarounds: ['uninterrupted', 'processes'],
}
