import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { libc } from './linux/libc.js'

/** The package's folder, whether this code runs from `harness/` or from a bundle in `dist/`. */
export const PACKAGE_ROOT: string = findPackageRoot(dirname(fileURLToPath(import.meta.url)))

/** The system and the processor, as in `linux-x64`. */
export const PLATFORM: string = `${process.platform}-${process.arch}`

/** Whose binaries can run here: `PLATFORM`, with `-musl` after it where that is the C library. */
export function binaryPlatform(): string {
  return process.platform === 'linux' && libc().name === 'musl' ? `${PLATFORM}-musl` : PLATFORM
}

/** The path of a built file, such as `cell/main.cjs`. */
export function distFile(name: string): string {
  return join(PACKAGE_ROOT, 'dist', name)
}

/** The path of a native binary for this platform, or null if it was not built. */
export function nativeFile(name: string): string | null {
  const file = distFile(`native/${binaryPlatform()}/${name}`)
  return existsSync(file) ? file : null
}

function findPackageRoot(folder: string): string {
  const parent = dirname(folder)
  return existsSync(join(folder, 'package.json')) || parent === folder ? folder : findPackageRoot(parent)
}
