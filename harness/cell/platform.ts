// All that a cell asks of the operating system beyond what Node tells. Mostly, only Linux answers.
import type { RuntimeVersions } from '../model/failed-load.js'
import type { Usage } from '../model/growth.js'
import type { Mapped } from './protocol.js'

const { readdirSync, readFileSync, readlinkSync } = process.getBuiltinModule('node:fs')

/** Whether the supervisor can recognise a pipe or a socket by its inode. */
export const CHANNELS_HAVE_INODES: boolean = process.platform === 'linux'

/** The path of a binary that `process.dlopen` was given. On Windows, Node gives it in the long form, after `\\?\`. */
export function binaryPath(given: unknown): string {
  return String(given)
    .replace(/^\\\\\?\\UNC\\/, '\\\\')
    .replace(/^\\\\\?\\/, '')
}

export function runtimeVersions(): RuntimeVersions {
  const { node, modules, napi } = process.versions
  return { path: process.execPath, version: node, abi: Number(modules), napi: Number(napi) }
}

/** This process's pid as it is now. After fork(2), `process.pid` still holds the parent's. */
export function kernelProcessId(): number {
  return Number(readlinkSync('/proc/self'))
}

/** The number by which the kernel knows this thread, or null if the system does not say. */
export function kernelThreadId(): number | null {
  return orNull(() => Number(readlinkSync('/proc/thread-self').split('/').at(-1)))
}

/** Where each library is now, so that a later crash can be traced to one that has been unloaded. */
export function mappedLibraries(): Mapped[] {
  const libraries: Mapped[] = []
  try {
    const lines = readFileSync('/proc/self/maps', 'utf8').matchAll(/^(\w+)-(\w+) \S+ (\w+) \S+ \d+ +(\/.*)$/gm)
    for (const [, start = '', end = '', offset, path = ''] of lines) {
      const last = libraries.at(-1)
      if (last?.[2] === path && last[1] === Number.parseInt(start, 16)) last[1] = Number.parseInt(end, 16)
      else if (Number(offset) === 0) libraries.push([Number.parseInt(start, 16), Number.parseInt(end, 16), path])
    }
  } catch {
    // There is no /proc outside Linux, and no stack to explain either.
  }
  return libraries
}

/** Whether the C library obeys the variables that make it overwrite freed memory. musl's does not. */
export function canPoisonMemory(): boolean {
  return process.platform === 'darwin' || mappedLibraries().some(([, , path]) => /\/libc(\.so\.6|-2\.)/.test(path))
}

/** What this process uses now. */
export function currentUsage(): Usage {
  const count = (folder: string): number | null => orNull(() => readdirSync(folder).length)
  return { bytes: orNull(residentBytes), threads: count('/proc/self/task'), descriptors: count('/proc/self/fd') }
}

const residentBytes = process.memoryUsage.rss

function orNull(measure: () => number): number | null {
  try {
    return measure() || null
  } catch {
    return null
  }
}
