import type { Cell } from '../../../model/cell.js'
import { balance, orderKeys, unitsOf } from '../../../plan/cost/balance.js'
import type { JobResources } from './queue.js'

/** How cells are put into jobs. */
export interface Batching {
  /** About how long a job should work, so that its wait in the queue is worth while. */
  batchTimeMs: number
  maxBatches: number
  /** How many trials a job runs at once. */
  lanes: number
  estimates: Record<string, number>
  /** What is left of `--duration`. */
  durationMs: number
}

const UNKNOWN_TRIAL_MS = 1000
const MINUTE_MS = 60_000
/** For a Node process that states no need: the job's own, and each of a trial's. */
const PROCESS_BYTES = 192 * 2 ** 20

/** Splits cells into batches of about equal cost. Cells tied by `after` or a `group` stay together. */
export function planBatches(cells: Cell[], batching: Batching): Cell[][] {
  const { batchTimeMs, maxBatches, lanes, durationMs } = batching
  const keysOf = (cell: Cell) => [
    ...orderKeys(cell),
    ...(cell.workload.group === null ? [] : [`/${cell.workload.group}`]),
  ]
  const units = unitsOf(cells, keysOf, (cell) => costOf([cell], batching))
  // With a duration to fill, any unit is work enough for a job.
  const wanted = durationMs >= batchTimeMs ? units.length : Math.ceil(costOf(cells, batching) / lanes / batchTimeMs)
  return balance(units, Math.min(Math.max(1, wanted), maxBatches, units.length)).map((bin) => bin.cells)
}

/**
 * What jobs need for any of these batches. After `workMs` a job starts no more trials and hands the rest back, so a
 * poor estimate costs another job and never a trial killed by the scheduler.
 */
export function needsOf(batches: Cell[][], batching: Batching): JobResources & { workMs: number } {
  const { lanes, durationMs } = batching
  const most = (needOf: (cell: Cell) => number) => batches.flat().reduce((max, cell) => Math.max(max, needOf(cell)), 0)
  const expectedMs = Math.max(...batches.map((cells) => costOf(cells, batching))) / lanes
  const workMs = Math.ceil(Math.max(3 * expectedMs, MINUTE_MS) + durationMs)
  return {
    // With one core, workers would take turns, which hides races.
    cores: Math.max(
      lanes,
      most(({ workers, workload }) => workload.resources.cores?.min ?? Math.min(workers, 2)),
    ),
    memoryBytes: PROCESS_BYTES + lanes * most(memoryOf),
    // The last trial to start may need its serial baseline first: two runs, with the timeout once for each worker.
    wallTimeMs: workMs + most(({ limits, workers }) => (2 * workers + 1) * limits.timeoutMs) + MINUTE_MS,
    workMs,
  }
}

function costOf(cells: Cell[], { estimates }: Batching): number {
  return cells.reduce((sum, { id, repeat }) => sum + (estimates[id] ?? repeat * UNKNOWN_TRIAL_MS), 0)
}

/** What one trial of a cell is expected to use. */
export function memoryOf({ limits, workload, workers }: Cell): number {
  const stated = Math.max(limits.maxMemoryBytes ?? 0, workload.resources.memory?.max ?? 0)
  // With room to spare, so that it is the supervisor that sees a limit passed, and not the scheduler.
  return stated > 0 ? stated + PROCESS_BYTES : (workers + 1) * PROCESS_BYTES
}
