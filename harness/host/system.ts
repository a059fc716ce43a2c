// Chooses what to ask of the operating system that this process runs on.
import type { System } from './host.js'
import { LINUX } from './linux/system.js'

/** Any system that has no folder of its own here. Nothing is known of it beyond what Node tells. */
const OTHER: System = {
  inspector: {
    sightOf: () => ({ waits: false, memory: 'none' }),
    commandOf: () => '',
    memoryOver: () => null,
    anyRunning: () => false,
    threadsOf: () => [],
    handlesHolding: () => [],
    channelsAmong: () => new Set(),
    holdersOf: () => [],
    writesBy: () => 0,
    outOfMemoryKills: () => null,
  },
  measuresMemory: false,
  sharesMappings: false,
  hasSignals: process.platform !== 'win32',
  quotas: () => ({ cores: Number.POSITIVE_INFINITY, memory: Number.POSITIVE_INFINITY }),
  groupMembers: (leader) => [leader],
  descendantsOf: () => [],
  birthOf: () => null,
}

export const SYSTEM: System = process.platform === 'linux' ? LINUX : OTHER
