// The order in which a check gives each cell its first trial.

import type { Cell } from '../../model/cell.js'
import { MODES, modesWhere } from '../../model/modes.js'
import { LOAD } from '../../model/target.js'

const AFTER = modesWhere(({ firstLook }) => firstLook !== undefined).length

/** The cells' ids, with those that tell most for their time first. */
export function firstLooks(cells: Cell[]): string[] {
  return cells.toSorted((a, b) => rankOf(a) - rankOf(b)).map(({ id }) => id)
}

function rankOf({ mode, workload }: Cell): number {
  const { workers, pressure, sweeps, firstLook, suitsLoading } = MODES[mode]
  if (workload.name === LOAD) return suitsLoading ? AFTER : AFTER + 4
  if (firstLook !== undefined) return firstLook
  if (workers === 'main') return AFTER + 1
  return pressure === null || sweeps ? AFTER + 2 : AFTER + 3
}
