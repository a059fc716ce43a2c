// Finds out how much of a cell /proc shows here. Yama 2 and 3 hide what a thread waits for, and gVisor has neither
// that nor the share of memory that is a process's own.
import type { Sight } from '../inspector.js'
import { field, readProc } from './proc.js'
import { SYSTEM_CALL_NAMES } from './system-calls.js'

/** Null if the process has ended. Reading its share of memory is slow, so that is tried only `withMemory`. */
export function sightOf(pid: number, withMemory: boolean): Sight | null {
  const hasMemory = (process: number | 'self'): boolean => field(readProc(`${process}/status`), 'VmRSS') !== ''
  const waits = SYSTEM_CALL_NAMES !== undefined && readProc(`${pid}/syscall`) !== ''
  const shared = !withMemory || field(readProc(`${pid}/smaps_rollup`), 'Pss') !== ''
  // Asked last: a process that still has its memory now was alive for the reads above.
  if (hasMemory(pid)) return { waits, memory: shared ? 'shared' : 'resident' }
  return hasMemory('self') ? null : { waits, memory: 'none' }
}
