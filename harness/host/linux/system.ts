import { freemem } from 'node:os'
import type { System } from '../host.js'
import type { Sight } from '../inspector.js'
import { cgroupLimits, outOfMemoryKills } from './cgroups.js'
import { channelsAmong } from './channels.js'
import { listensForSignals, loopOf, requestsOf } from './event-loop.js'
import { memoryUseOf, residentBytes } from './memory.js'
import { birthOf, commandOf, field, groupMembers, memoryOver, parents, readProc, workOf, writesBy } from './proc.js'
import { watchesFiles } from './sockets.js'
import { SYSTEM_CALLS } from './system-calls.js'
import { anyRunning, observeThreads } from './waits.js'

export const LINUX: System = {
  inspector: {
    sightOf,
    commandOf,
    memoryOver,
    anyRunning,
    threadsOf: observeThreads,
    loopOf,
    listensForSignals,
    channelsAmong,
    requestsOf,
    watchesFiles,
    residentBytes,
    memoryUseOf,
    workOf,
    writesBy,
    outOfMemoryKills: () => outOfMemoryKills('/'),
  },
  measuresMemory: true,
  sharesMappings: true,
  hasSignals: true,
  listsCheaply: true,
  freeMemory: freemem,
  quotas: () => cgroupLimits('/'),
  groupMembers,
  parents,
  birthOf,
}

/**
 * How much of a process /proc shows here, or null if it has ended. Yama 2 and 3 hide what a thread waits for, and gVisor
 * has neither that nor the share of memory that is a process's own. That share is slow to read, so is tried only `withMemory`.
 */
function sightOf(pid: number, withMemory: boolean): Sight | null {
  const hasMemory = (process: number | 'self'): boolean => field(readProc(`${process}/status`), 'VmRSS') !== ''
  const waits = SYSTEM_CALLS.size > 0 && readProc(`${pid}/syscall`) !== ''
  const shared = !withMemory || field(readProc(`${pid}/smaps_rollup`), 'Pss') !== ''
  // Asked last: a process that still has its memory now was alive for the reads above.
  if (hasMemory(pid)) return { waits, memory: shared ? 'shared' : 'resident' }
  return hasMemory('self') ? null : { waits, memory: 'none' }
}
