import { describeError, report } from './channel.js'
import { binaryPath, mappedLibraries } from './platform.js'
import { recordAfter, recordBefore } from './recorder.js'
import { ON_DENO } from './runtime.js'

const plainDlopen: typeof process.dlopen = process.dlopen
export const loadedBinaries: string[] = []
export let binaryLoads = 0

/** Loads one of the harness's own addons, which is not reported. */
export function loadOwnAddon<Exports>(file: string): Exports {
  const addon = { exports: {} }
  plainDlopen.call(process, addon, file)
  return addon.exports as Exports
}

/** Reports each native binary that this thread loads or fails to load, even if the caller hides the failure. */
export function watchBinaries(): void {
  // A proxy keeps the function's name and length.
  process.dlopen = new Proxy(plainDlopen, { apply: loadBinary })
  // Deno's `require` does not go through `process.dlopen`.
  if (ON_DENO)
    require.extensions['.node'] = new Proxy(require.extensions['.node'] as BinaryLoader, { apply: loadBinary })
}

type BinaryLoader = (module: NodeJS.Module, file: string) => void

function loadBinary(load: BinaryLoader, _: unknown, parameters: unknown[]): void {
  const file = binaryPath(parameters[1])
  // Loading it again cannot fail for what the file is.
  const isFirst = !loadedBinaries.includes(file)
  if (isFirst) report({ type: 'binary-loading', file })
  recordBefore(file)
  try {
    Reflect.apply(load, process, parameters)
  } catch (error) {
    report({ type: 'binary-error', file, message: describeError(error).message })
    throw error
  }
  recordAfter(file)
  binaryLoads++
  if (!isFirst) return
  loadedBinaries.push(file)
  report({ type: 'binary', file, mapped: mappedLibraries() })
}
