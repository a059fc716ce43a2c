import { describeError, report } from './channel.js'
import { mappedLibraries } from './platform.js'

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
