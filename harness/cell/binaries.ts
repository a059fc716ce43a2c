import { describeError, report } from './channel.js'
import type { Mapped } from './protocol.js'

const { readFileSync } = process.getBuiltinModule('node:fs')

/** Node's own loader, for the one addon that is the harness's. */
export const plainDlopen: typeof process.dlopen = process.dlopen
export const loadedBinaries: string[] = []
export let binaryLoads = 0

/** Reports each native binary that this thread loads or fails to load, even if the caller hides the failure. */
export function watchBinaries(): void {
  // A proxy keeps the function's name and length.
  process.dlopen = new Proxy(plainDlopen, { apply: (_, __, parameters) => loadBinary(parameters) })
}

function loadBinary(parameters: unknown[]): void {
  const file = String(parameters[1])
  try {
    Reflect.apply(plainDlopen, process, parameters)
  } catch (error) {
    report({ type: 'binary-error', file, message: describeError(error).message })
    throw error
  }
  binaryLoads++
  if (loadedBinaries.includes(file)) return
  loadedBinaries.push(file)
  report({ type: 'binary', file, mapped: mappedLibraries() })
}

/** Where each library is now, so that a later crash can be traced to one that has been unloaded. */
function mappedLibraries(): Mapped[] {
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
