import type { CauseDefinition, Match } from '../cause.js'
import type { Evidence } from '../evidence.js'
import { failedCallText, stopOf } from '../sweep.js'

/** A Node-API call failed, and the addon asserted that it had not, or used its output. */
export const uncheckedStatus: CauseDefinition = {
  code: 'unchecked-status',
  misuses: ['failed-output'],
  match: crashedAfterFailedCall,
  remedy:
    'Check the status of each Node-API call, and return at once if it is not napi_ok. Do not assert on it or use what the call should have written: in a worker that is stopping, correct calls fail.',
  workarounds: ['uninterrupted', 'processes'],
}

const ASSERTION = /Assertion [^\n]*failed|assertion[^\n]* failed[^\n]*/

function crashedAfterFailedCall({ trial }: Evidence): Match | null {
  const stop = stopOf(trial)
  if (trial.outcome !== 'crashed' || !stop?.crashedInSameCallback) return null
  const assertion = ASSERTION.exec(trial.stderr)?.[0]
  const then = assertion ? `aborted: ${assertion}` : `went on, and crashed with ${trial.signal} before it returned`
  return { evidence: `${failedCallText(stop)}. The addon ${then}.`, doubt: null }
}
