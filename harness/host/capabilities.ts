// Which modes this machine can run.
import { MODES, type ModeName } from '../model/modes.js'
import { whyNoProcessHelper } from './binaries.js'

/** Why this machine cannot run a mode, or null if it can. */
export function whyUnsupported(mode: ModeName): string | null {
  const problem = MODES[mode].forks ? whyNoProcessHelper() : null
  return problem && `fork(2) needs the native process helper. ${problem}`
}
