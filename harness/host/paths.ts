import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { libc } from './linux/libc.js'

const HERE = dirname(fileURLToPath(import.meta.url))
/** The package's folder, whether this code runs from `harness/` or from a bundle in `dist/`. */
export const PACKAGE_ROOT: string = upwardsFrom(HERE).find((folder) => existsSync(join(folder, 'package.json'))) ?? HERE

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

/** A folder and each one above it, the nearest first. */
export function upwardsFrom(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...upwardsFrom(dirname(folder))]
}
