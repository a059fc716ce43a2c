// Chooses what to ask of the operating system that this process runs on.
import { freemem, totalmem } from 'node:os'
import type { System } from './host.js'
import { LINUX } from './linux/system.js'
import { birthOf, commandOf, parents } from './posix/ps.js'

/** Nothing is known of Windows beyond what Node tells. */
const WINDOWS: System = {
  inspector: {
    sightOf: () => ({ waits: false, memory: 'none' }),
    commandOf: () => '',
    memoryOver: () => null,
    anyRunning: () => false,
    threadsOf: () => [],
    loopOf: () => ({ handles: [], requests: 0 }),
    listensForSignals: () => false,
    channelsAmong: () => new Set(),
    requestsOf: () => 0,
    watchesFiles: () => false,
    residentBytes: () => 0,
    memoryUseOf: () => null,
    workOf: () => ({ cpuMs: 0, output: 0 }),
    writesBy: () => 0,
    outOfMemoryKills: () => null,
  },
  measuresMemory: false,
  sharesMappings: false,
  hasSignals: false,
  listsCheaply: false,
  freeMemory: freemem,
  quotas: () => ({ cores: Number.POSITIVE_INFINITY, memory: Number.POSITIVE_INFINITY }),
  groupMembers: (leader) => [leader],
  parents: () => [],
  birthOf: () => null,
}

/** macOS, and any other system with signals. */
const POSIX: System = {
  ...WINDOWS,
  inspector: { ...WINDOWS.inspector, commandOf },
  hasSignals: true,
  // These systems fill spare memory with caches, and count only the rest as free.
  freeMemory: () => Math.max(freemem(), totalmem() / 2),
  parents,
  birthOf,
}

export const SYSTEM: System = process.platform === 'linux' ? LINUX : process.platform === 'win32' ? WINDOWS : POSIX
