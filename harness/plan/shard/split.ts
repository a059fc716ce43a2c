import type { Cell } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'
import { balance, orderKeys, unitsOf } from '../cost/balance.js'
import { estimateCells, type Timing } from '../cost/model.js'

/** One part of a run. `index` is from 1. */
export interface ShardChoice {
  index: number
  count: number
}

const MAX_SHARDS = 10_000

export function parseShard(text: string, what: string): ShardChoice {
  const [, index = 0, count = 0] = (/^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(text) ?? []).map(Number)
  if (index >= 1 && index <= count && count <= MAX_SHARDS) return { index, count }
  throw new UsageError(
    `Bad shard "${text}" in ${what}. Write it as i/n, such as 1/4, with i from 1 to n and n at most ${MAX_SHARDS}.`,
  )
}

/**
 * The cells of one shard, in the order given. Every machine must work out the same split, so nothing that may differ
 * between machines counts: not the host's profile, not which cells it must skip.
 */
export function cellsOfShard(cells: Cell[], { index, count }: ShardChoice, timings: Timing[]): Cell[] {
  const costs = estimateCells(
    cells.map((cell) => ({ ...cell, skip: null })),
    timings,
  )
  const units = unitsOf(cells, orderKeys, ({ id }) => costs[id] ?? 1)
  const chosen = new Set(balance(units, count)[index - 1]?.cells)
  return cells.filter((cell) => chosen.has(cell))
}
