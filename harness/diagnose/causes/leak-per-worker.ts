import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import type { Evidence } from '../evidence.js'

/** Each worker leaves memory, threads or descriptors behind. */
export const leakPerWorker: CauseDefinition = {
  code: 'leak-per-worker',
  match: growthWasMeasured,
  remedy:
    'Release what the addon sets up for a worker in a cleanup hook (napi_add_env_cleanup_hook), or in the finalizer of its instance data.',
  workarounds: ['main-loads-first', 'processes'],
}

/** A process that is left behind is `leaked` too, but in the phase `exit`. */
function growthWasMeasured({ mode, trial }: Evidence): Match | null {
  if (MODES[mode].pressure !== 'turnover' || trial.outcome !== 'leaked' || trial.phase !== 'teardown') return null
  return matched('The process kept growing as workers came and went, after warm-up and garbage collection.')
}
