// The table of modes. Code elsewhere asks a mode's row for a trait, and does not test its name. Each row has a file in
// `modes/`. What a mode does is in `harness/cell/modes`.

import { collect } from './modes/collect.js'
import { exitBusy } from './modes/exit-busy.js'
import { fork } from './modes/fork.js'
import { forkAfterParallel } from './modes/fork-after-parallel.js'
import { forkserver } from './modes/forkserver.js'
import { hammer } from './modes/hammer.js'
import { handover } from './modes/handover.js'
import { mainFirst } from './modes/main-first.js'
import { osFork } from './modes/os-fork.js'
import { overlap } from './modes/overlap.js'
import { random } from './modes/random.js'
import { realm } from './modes/realm.js'
import { recycle } from './modes/recycle.js'
import { reevaluate } from './modes/reevaluate.js'
import { sequential } from './modes/sequential.js'
import { serial } from './modes/serial.js'
import { spawn } from './modes/spawn.js'
import { stopSweep } from './modes/stop-sweep.js'
import { terminate } from './modes/terminate.js'
import { terminateIdle } from './modes/terminate-idle.js'
import { threads } from './modes/threads.js'
import type { ModeTraits } from './modes/traits.js'
import { workerThrow } from './modes/worker-throw.js'

export { type ModeTraits, WORKER_KINDS, type WorkerKind } from './modes/traits.js'

/** The modes that a workload can be run in. The JSON Schemas are made from this type. */
export type WorkloadMode =
  | 'serial'
  | 'threads'
  | 'fork'
  | 'spawn'
  | 'os-fork'
  | 'forkserver'
  | 'fork-after-parallel'
  | 'random'
  | 'main-first'
  | 'overlap'
  | 'collect'
  | 'hammer'
  | 'recycle'
  | 'sequential'
  | 'handover'
  | 'terminate-idle'
  | 'terminate'
  | 'exit-busy'
  | 'worker-throw'
  | 'stop-sweep'
  | 'reevaluate'
  | 'realm'

const TABLE: Record<WorkloadMode, ModeTraits> = {
  serial,
  threads,
  fork,
  spawn,
  'os-fork': osFork,
  forkserver,
  'fork-after-parallel': forkAfterParallel,
  random,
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

/** The mode of every cell whose subject is a command. No workload can be run in it, so it is not in the table. */
const COMMAND: ModeTraits = {
  ...TABLE.serial,
  summary: 'a command, run as it is',
  isBaseline: false,
  byDefault: { run: false, check: false },
  uses: { neededBy: [], alsoCountsAgainst: [] },
}

export type ModeName = WorkloadMode | 'command'
export const MODES: Record<ModeName, ModeTraits> = { ...TABLE, command: COMMAND }
export const MODE_NAMES = Object.keys(TABLE) as WorkloadMode[]

/** The modes whose rows pass a test, in the table's order. */
export function modesWhere(test: (traits: ModeTraits) => boolean): ModeName[] {
  return MODE_NAMES.filter((name) => test(MODES[name]))
}
