// What this machine can do.
import { MODES, type ModeName } from '../model/modes.js'
import { processHelperFile, wardenFile, whyNoProcessHelper } from './binaries.js'
import type { Capabilities } from './host.js'
import { SYSTEM } from './system.js'

export function detectCapabilities(): Capabilities {
  return { warden: wardenFile() !== null, forks: processHelperFile() !== null, memoryLimits: SYSTEM.measuresMemory }
}

export function whyUnsupported(mode: ModeName): string | null {
  return MODES[mode].forks && !detectCapabilities().forks
    ? `fork(2) needs the native process helper. ${whyNoProcessHelper()}`
    : null
}
