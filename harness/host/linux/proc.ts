// Reads /proc. A process can vanish between any two reads, so a file that cannot be read counts as empty.

import { readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { commandName } from '../command-name.js'
import { orElse } from '../or-else.js'

export function readProc(path: string): string {
  return orElse('', () => readFileSync(`/proc/${path}`, 'utf8'))
}

export function linkOf(path: string): string {
  return orElse('', () => readlinkSync(`/proc/${path}`))
}

export function numbersIn(path: string): number[] {
  return orElse([], () => readdirSync(`/proc/${path}`).map(Number).filter(Number.isInteger))
}

/** The value of a `Name: value` line. */
export function field(text: string, name: string): string {
  return new RegExp(`^${name}:\\s*(.*)$`, 'm').exec(text)?.[1] ?? ''
}

/** The value of a `Name: 12 kB` line in bytes, or 0 if there is none. */
export function bytesIn(text: string, name: string): number {
  return 1024 * (Number.parseInt(field(text, name), 10) || 0)
}

/** Whether a descriptor is open for reading (0), writing (1) or both (2). */
export function accessModeOf(pid: number | 'self', descriptor: number): number {
  return Number.parseInt(field(readProc(`${pid}/fdinfo/${descriptor}`), 'flags'), 8) & 3
}

/** What each of a process's descriptors is open on. Empty if the system does not say. */
export function targetsOf(pid: number | 'self'): Map<number, string> {
  const targets = numbersIn(`${pid}/fd`).map((descriptor) => [descriptor, linkOf(`${pid}/fd/${descriptor}`)] as const)
  return new Map(targets.filter(([, target]) => target !== ''))
}

export function commandOf(pid: number): string {
  return commandName(readProc(`${pid}/cmdline`).split('\0'))
}

/** The live processes of a process group. */
export function groupMembers(group: number): number[] {
  return numbersIn('').filter((pid) => {
    const [state, , itsGroup] = statOf(pid)
    return Number(itsGroup) === group && state !== 'Z'
  })
}

/** The live processes that were started with this `NAME=value` in their environment. */
export function startedWith(variable: string): number[] {
  return numbersIn('').filter((pid) => readProc(`${pid}/environ`).split('\0').includes(variable))
}

export function parents(): [number, number][] {
  return numbersIn('').flatMap((pid) => {
    const [state, parent] = statOf(pid)
    return state === 'Z' ? [] : [[pid, Number(parent)]]
  })
}

export function writesBy(pids: number[]): number {
  return pids.reduce((sum, pid) => sum + Number(field(readProc(`${pid}/io`), 'syscw')), 0)
}

/** Threads wake one another by writing 8 bytes, as V8's do in an idle process. That is no output. */
export function workOf(pids: number[]): { cpuMs: number; output: number } {
  const work = { cpuMs: 0, output: 0 }
  for (const pid of pids) {
    const [io, stat] = [readProc(`${pid}/io`), statOf(pid)]
    work.output += Number(field(io, 'wchar')) - 8 * Number(field(io, 'syscw'))
    // Fields 14 to 17, in hundredths of a second. A process that ends leaves its time to the parent that waits for it.
    for (const time of stat.slice(11, 15)) work.cpuMs += 10 * Number(time)
  }
  return work
}

/** When a living process started, which is field 22 of `stat`. */
export function birthOf(pid: number): string | null {
  const fields = statOf(pid)
  return fields[0] === 'Z' ? null : (fields[19] ?? null)
}

/** The fields of `stat` from the third on. The second is the program's name, which may hold spaces and brackets. */
function statOf(pid: number): string[] {
  const stat = readProc(`${pid}/stat`)
  return stat.slice(stat.lastIndexOf(') ') + 2).split(' ')
}

/** Resident memory in bytes if it is over `limit`. Pages that the processes share are counted once. */
export function memoryOver(limit: number, pids: number[]): number | null {
  const sizes = (file: string, name: string): number[] => pids.map((pid) => bytesIn(readProc(`${pid}/${file}`), name))
  const total = (bytes: number[]): number => bytes.reduce((sum, one) => sum + one, 0)
  // VmRSS is cheap to read, but counts a shared page in each process. Pss is exact, but walks the page tables.
  const resident = sizes('status', 'VmRSS')
  if (total(resident) <= limit) return null
  // Where Pss is hidden, the largest process is all that the cell is sure to use.
  const used = total(sizes('smaps_rollup', 'Pss')) || Math.max(...resident)
  return used > limit ? used : null
}
