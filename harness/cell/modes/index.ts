import type { ModeName } from '../../model/modes.js'
import type { CellSpec } from '../protocol.js'
import { exitBusy, terminate, workerThrow } from './interrupting.js'
import { mainFirst, sequential } from './lifecycle.js'
import { planned } from './planned.js'
import { reevaluate } from './reevaluate.js'
import { serial } from './serial.js'

/** What the cell's main thread does in each mode. It rejects only if the harness fails. */
export const MODE_RUNNERS: Record<ModeName, (spec: CellSpec) => Promise<void>> = {
  serial,
  threads: planned,
  fork: planned,
  spawn: planned,
  'os-fork': planned,
  forkserver: planned,
  'fork-after-parallel': planned,
  random: planned,
  'main-first': mainFirst,
  sequential,
  terminate,
  'exit-busy': exitBusy,
  'worker-throw': workerThrow,
  reevaluate,
}
