// The one place that knows the keys which older records have in their cells.
import type { Cell } from '../model/cell.js'

/** A recorded cell as it would be planned today. */
export function migrateCell({ exploratory, preload, enough, ...cell }: Cell): Cell {
  return {
    ...cell,
    ...(exploratory !== undefined && { alwaysBaseline: exploratory, compareIfPossible: exploratory }),
    ...(enough !== undefined && { stopAfter: enough }),
    ...(preload !== undefined && { mainLoadsFirst: preload }),
  }
}
