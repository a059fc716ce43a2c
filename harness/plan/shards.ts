import type { Cell } from '../model/cell.js'
import type { ResolvedConfig } from '../model/config.js'
import type { RecordHeader } from '../record/layout.js'
import { balance, orderKeys, unitsOf } from './cost/balance.js'
import { readTimings } from './cost/history.js'
import { estimateCells, type Timing } from './cost/model.js'
import { cellsOf } from './matrix/build.js'

/**
 * The cells of one shard, in the order given. Every machine must work out the same split, so nothing that may differ
 * between machines counts: not the host's profile, not which cells it must skip.
 */
export function cellsOfShard(
  cells: Cell[],
  { index, count }: NonNullable<ResolvedConfig['shard']>,
  timings: Timing[],
): Cell[] {
  const costs = estimateCells(
    cells.map((cell) => ({ ...cell, skip: null })),
    timings,
  )
  const units = unitsOf(cells, orderKeys, ({ id }) => costs[id] ?? 1)
  const chosen = new Set(balance(units, count)[index - 1]?.cells)
  return cells.filter((cell) => chosen.has(cell))
}

/** The cells that this run has to do, and what its record must say for `merge` to join it with the others. */
export function partOf(config: ResolvedConfig): { cells: Cell[]; shard: RecordHeader['shard'] } {
  const all = cellsOf(config)
  if (config.shard === null) return { cells: all, shard: null }
  // Never the latest run's timings: each machine has its own, and would split the cells its own way.
  const timings = config.timings === null ? [] : readTimings(config.timings)
  return {
    cells: cellsOfShard(all, config.shard, timings),
    shard: { ...config.shard, allIds: all.map(({ id }) => id) },
  }
}
