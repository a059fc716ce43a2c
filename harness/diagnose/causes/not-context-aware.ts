import { basename } from 'node:path'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { type Evidence, threadsOf } from '../evidence.js'

export const NOT_REGISTERED = /Module did not self-register|ERR_NON_CONTEXT_AWARE_DISABLED/

/** The binary loads only once in a process. */
export const notContextAware: CauseDefinition = {
  code: 'not-context-aware',
  match: secondLoadRefused,
  remedy:
    'Register with NODE_MODULE_INIT(), NAN_MODULE_WORKER_ENABLED or current Node-API headers, and keep state per thread.',
  workarounds: ['main-loads-first', 'processes'],
}

function secondLoadRefused({ trial, binaries }: Evidence): Match | null {
  if (trial.outcome !== (trial.scene ? 'exited' : 'failed')) return null
  const refusal = threadsOf(trial)
    .flatMap((thread) => thread.loadErrors)
    .find(({ file, message }) => NOT_REGISTERED.test(message) && binaries.some((binary) => binary.file === file))
  if (refusal === undefined) return null
  const { exported = [] } = binaries.find(({ file }) => file === refusal.file) ?? {}
  const lacksEntry = exported.length > 0 && !exported.some((name) => /^n(?:api|ode)_register_module_v/.test(name))
  const how = lacksEntry ? ' It exports no entry point, and registers only when the process first maps it.' : ''
  return matched(
    `${basename(refusal.file)} loads once in a process, and the next load fails with "Module did not self-register".${how}`,
  )
}
