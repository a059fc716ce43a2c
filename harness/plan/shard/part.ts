import type { Cell } from '../../model/cell.js'
import type { ResolvedConfig } from '../../model/config.js'
import type { RecordHeader } from '../../record/layout.js'
import { readTimings } from '../cost/history.js'
import { cellsOf } from '../matrix/build.js'
import { cellsOfShard } from './split.js'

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
