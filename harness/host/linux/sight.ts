// Finds out how much of a cell /proc shows here. Yama 2 and 3 hide what a thread waits for, and gVisor has neither
// that nor the share of memory that is a process's own.
import { field, readProc } from './proc.js'

export interface Sight {
  /** What each thread waits for, which is how deadlocks are found. */
  waits: boolean
  /** `shared` counts a page that several processes share once. `resident` knows only each process's own total. */
  memory: 'shared' | 'resident' | 'none'
}

/** Null if the process has ended, and so tells nothing. Reading shared memory is slow, so that is tried on request. */
export function sightOf(pid: number, withMemory: boolean): Sight | null {
  const hasMemory = (process: number | 'self'): boolean => field(readProc(`${process}/status`), 'VmRSS') !== ''
  const waits = process.arch === 'x64' && readProc(`${pid}/syscall`) !== ''
  const shared = !withMemory || field(readProc(`${pid}/smaps_rollup`), 'Pss') !== ''
  // Asked last: a process that still has its memory now was alive for the reads above.
  if (hasMemory(pid)) return { waits, memory: shared ? 'shared' : 'resident' }
  return hasMemory('self') ? null : { waits, memory: 'none' }
}
