import { createRequire } from 'node:module'
import { binaryPlatform, nativeFile } from '../../host/paths.js'

/** Loads one of the package's own binaries. A threaded layer's binary exports a `Layer`. */
export function loadAddon<Exports>(name: string): Exports {
  const file = nativeFile(`${name}.node`)
  if (file === null) throw new Error(`${name}.node was not built for ${binaryPlatform()}`)
  return createRequire(import.meta.url)(file)
}
