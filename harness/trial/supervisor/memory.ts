// Keeps track of what fills each large process. One that the kernel kills can no longer be asked.
import type { Inspector } from '../../host/inspector.js'
import type { ProcessFacts } from '../../verdict/process-facts.js'

const LARGE_BYTES = 128 * 2 ** 20
/** A process is measured again once it has grown by this factor, so only a few times in its life. */
const GROWTH = 1.3

/** Gives a function to call at each tick. When the trial is stopped for its size, that measures every process. */
export function trackMemory(inspector: Inspector, seen: ProcessFacts): (pids: number[]) => void {
  const nextAt = new Map<number, number>()
  return (pids) => {
    for (const pid of pids) {
      const bytes = inspector.residentBytes(pid)
      if (bytes < (nextAt.get(pid) ?? LARGE_BYTES) && seen.stop?.reason !== 'memory') continue
      nextAt.set(pid, bytes * GROWTH)
      const use = inspector.memoryUseOf(pid)
      // A process that dies while it is read gives only a part of its memory.
      if (use && inspector.residentBytes(pid) > 0) seen.memory.set(pid, use)
    }
    if (seen.stop?.reason === 'memory')
      for (const pid of seen.memory.keys()) if (!pids.includes(pid)) seen.memory.delete(pid)
  }
}
