import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { crashedStack, type Evidence, escapedError, escapeOnStack, frameIn, isEnding } from '../evidence.js'
import { failedCallText, stopOf } from '../sweep.js'

/** An error escapes while a worker is being stopped. */
export const throwDuringTeardown: CauseDefinition = {
  code: 'throw-during-teardown',
  match: errorEscaped,
  remedy:
    'Return quietly when a Node-API call fails in a stopping worker. With node-addon-api, update it, define NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS, and build with NAPI_VERSION=8 or later.',
  workarounds: ['uninterrupted', 'processes'],
}

async function errorEscaped({ mode, trial, binaries, contrast }: Evidence): Promise<Match | null> {
  const said = trial.outcome === 'crashed' ? (escapedError(trial.stderr) ?? escapeOnStack(trial)) : null
  if (said === null || !MODES[mode].interrupts) return null
  const stop = stopOf(trial)
  // A sweep has seen the same workload end cleanly without the stop, so it needs no contrast run.
  if (stop?.failedCall) return matched(`${failedCallText(stop)}. Then an error escaped: ${said}.`)
  const uninterrupted = await contrast('uninterrupted')
  if (uninterrupted?.fault && escapedError(uninterrupted.fault.stderr) !== null) return null
  if (uninterrupted?.fault !== null && !isEnding(trial)) return null
  const frame = frameIn(crashedStack(trial), binaries)
  const clean = uninterrupted?.fault === null ? ` Passes ${uninterrupted.trials} trials in which workers finish.` : ''
  return matched(
    `While a worker was being stopped, an error escaped${frame ? ` from ${frame}` : ''}: ${said}.${clean}`,
    uninterrupted,
  )
}
