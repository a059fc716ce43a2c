// Torque makes a job's `mem` the limit on each process's data mappings (RLIMIT_DATA), used or not. Node 26 maps over
// 500 MB for each thread that runs JavaScript, and dies of SIGTRAP when it cannot.
import { idleDataBytes } from '../../../host/linux/idle-data.js'
import type { Cell } from '../../../model/cell.js'

/** The main thread, and one worker that is still ending while the next starts. */
const OTHER_THREADS = 2
const measured = new Map<string, number>()

/** The most data that one process of a job may map: the job's own, or a cell's with all its workers as threads. */
export function mappedBytesOf(cells: Cell[], memoryOf: (cell: Cell) => number): number {
  return cells.reduce(
    (most, cell) => Math.max(most, (cell.workers + OTHER_THREADS) * mappedWhenIdle(cell.runtime.path) + memoryOf(cell)),
    OTHER_THREADS * mappedWhenIdle(process.execPath),
  )
}

/** What this Node maps with one thread, which is a little more than each worker adds. 0 if it cannot be measured. */
function mappedWhenIdle(node: string): number {
  let bytes = measured.get(node)
  if (bytes === undefined) {
    bytes = idleDataBytes(node)
    measured.set(node, bytes)
  }
  return bytes
}
