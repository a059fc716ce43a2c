import type { WorkloadMode } from '../../model/modes.js'
import { allAtOnce } from './all-at-once.js'
import { collect } from './collect.js'
import { exitBusy } from './exit-busy.js'
import { hammer } from './hammer.js'
import { handover } from './handover.js'
import { mainFirst } from './main-first.js'
import { mixed } from './mixed.js'
import type { Mode } from './mode.js'
import { overlap } from './overlap.js'
import { realm } from './realm.js'
import { recycle } from './recycle.js'
import { reevaluate } from './reevaluate.js'
import { sequential } from './sequential.js'
import { serial } from './serial.js'
import { stopSweep } from './stop-sweep.js'
import { terminate } from './terminate.js'
import { terminateIdle } from './terminate-idle.js'
import { workerThrow } from './worker-throw.js'

/** The code of each row in the table of modes. */
export const MODE_CODE: Record<WorkloadMode, Mode> = {
  serial,
  threads: allAtOnce,
  fork: allAtOnce,
  spawn: allAtOnce,
  'os-fork': mixed,
  forkserver: mixed,
  'fork-after-parallel': mixed,
  random: mixed,
  'main-first': mainFirst,
  overlap,
  collect,
  hammer,
  recycle,
  sequential,
  handover,
  'terminate-idle': terminateIdle,
  terminate,
  'exit-busy': exitBusy,
  'worker-throw': workerThrow,
  'stop-sweep': stopSweep,
  reevaluate,
  realm,
}
