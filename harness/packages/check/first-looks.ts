// The order in which a check gives each cell its first trial.

import type { Cell } from '../../model/cell.js'
import { MODES, type ModeName } from '../../model/modes.js'
import { LOAD } from '../../model/target.js'

/** Between them, these show most of the faults of published addons that strike every time. */
const MOST_TELLING: ModeName[] = ['serial', 'threads', 'exit-busy', 'sequential', 'terminate', 'realm', 'reevaluate']

/** The cells' ids, with those that tell most for their time first. */
export function firstLooks(cells: Cell[]): string[] {
  return cells.toSorted((a, b) => rankOf(a) - rankOf(b)).map(({ id }) => id)
}

function rankOf({ mode, workload }: Cell): number {
  const { workers, pressure, sweeps } = MODES[mode]
  const after = MOST_TELLING.length
  // Beyond a worker that ends without a call, `load` shows little that a workload does not.
  if (workload.name === LOAD) return mode === 'sequential' ? after : after + 4
  if (MOST_TELLING.includes(mode)) return MOST_TELLING.indexOf(mode)
  if (workers === 'main') return after + 1
  return pressure === null || sweeps ? after + 2 : after + 3
}
