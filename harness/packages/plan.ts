import { dirname } from 'node:path'
import { findPackage } from '../diagnose/installed/find-package.js'
import { LOAD, type Target } from '../diagnose/target.js'
import type { Cell } from '../model/cell.js'
import type { ModeName } from '../model/modes.js'

type Trials = { calls: number; load: number }

/**
 * The default modes, with their trials for a user's workload and for `load`. Five trials miss a fault that strikes 7
 * times in 10 once in 400 checks. The modes that interrupt calls find rarer faults, and get more.
 */
const TRIALS: Partial<Record<ModeName, Trials>> = {
  serial: { calls: 2, load: 2 },
  threads: { calls: 8, load: 5 },
  fork: { calls: 3, load: 2 },
  'main-first': { calls: 5, load: 5 },
  sequential: { calls: 5, load: 5 },
  terminate: { calls: 20, load: 5 },
  'exit-busy': { calls: 20, load: 5 },
  'worker-throw': { calls: 8, load: 3 },
  reevaluate: { calls: 2, load: 2 },
}
const OTHER_MODES: Trials = { calls: 5, load: 3 }
const SHORT_TIMEOUT_MS = 15_000

export const CHECK_MODES = Object.keys(TRIALS) as ModeName[]

/** Gives a cell its default trials. It may stop once it clearly fails, unless every kind of fault is to be `recorded`. */
export function withDefaultTrials(cell: Cell, recorded: boolean): Cell {
  const repeat = (TRIALS[cell.mode] ?? OTHER_MODES)[cell.workload.name === LOAD ? 'load' : 'calls']
  return { ...cell, repeat, enough: { unexpected: recorded ? repeat : 5, hangs: recorded ? 3 : 1 } }
}

/** Spares the user a minute for each hang, where a serial run shows that a healthy trial is far quicker. */
export function withShorterTimeout(cell: Cell, serialMs: number): Cell {
  const isQuick = serialMs * Math.max(15, 4 * cell.workers) < SHORT_TIMEOUT_MS
  return isQuick ? { ...cell, limits: { ...cell.limits, timeoutMs: SHORT_TIMEOUT_MS } } : cell
}

/** The cell as `check` runs it: exploring, and with its workload's imports bound to the target. */
export function bindToTarget(target: Target, cell: Cell): Cell {
  const from = dirname(cell.workload.file)
  const elsewhere = Object.entries(cell.workload.name === LOAD ? {} : target.resolveFrom).filter(
    ([name, root]) => findPackage(name, from) !== findPackage(name, root),
  )
  const resolveFrom = elsewhere.length > 0 ? { resolveFrom: Object.fromEntries(elsewhere) } : {}
  return { ...cell, exploratory: true, workload: { ...cell.workload, ...resolveFrom } }
}

/** For each runtime, a serial cell for `load`, even if the run leaves that out, and then one for each other workload. */
export function serialCells(cells: Cell[], loadFile: string): Cell[] {
  const serial = new Map<string, Cell>()
  for (const cell of cells) {
    for (const workload of [{ ...cell.workload, name: LOAD, file: loadFile }, cell.workload]) {
      const id = `${cell.backend.name}/serial/${workload.name}`
      const alone = { mode: 'serial', plan: null, skip: null, exploratory: false } as const
      serial.set(`${id} ${cell.runtime.path}`, { ...cell, ...alone, id, workload: { ...workload, compare: false } })
    }
  }
  return [...serial.values()]
}
