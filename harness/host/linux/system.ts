import { freemem } from 'node:os'
import type { System } from '../host.js'
import { cgroupLimits, outOfMemoryKills } from './cgroups.js'
import { channelsAmong } from './channels.js'
import { handlesHolding, listensForSignals } from './event-loop.js'
import { holdersOf } from './holders.js'
import { birthOf, commandOf, descendantsOf, groupMembers, memoryOver, writesBy } from './proc.js'
import { sightOf } from './sight.js'
import { anyRunning, observeThreads } from './waits.js'

export const LINUX: System = {
  inspector: {
    sightOf,
    commandOf,
    memoryOver,
    anyRunning,
    threadsOf: observeThreads,
    handlesHolding,
    listensForSignals,
    channelsAmong,
    holdersOf,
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
  descendantsOf,
  birthOf,
}
