import type { System } from '../host.js'
import { cgroupLimits } from './cgroups.js'
import { handlesHolding } from './event-loop.js'
import { birthOf, commandOf, groupMembers, memoryOver } from './proc.js'
import { sightOf } from './sight.js'
import { anyRunning, observeThreads } from './waits.js'

export const LINUX: System = {
  inspector: { sightOf, commandOf, memoryOver, anyRunning, threadsOf: observeThreads, handlesHolding },
  measuresMemory: true,
  sharesMappings: true,
  hasSignals: true,
  quotas: () => cgroupLimits('/'),
  groupMembers,
  birthOf,
}
