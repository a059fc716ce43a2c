// Where a file lies among packages and the folders around them.
import { existsSync } from 'node:fs'
import { isAbsolute, join, relative, sep } from 'node:path'
import { upwardsFrom } from '../host/paths.js'

/** The nearest folder, at or above `from`, that has this file. */
export function folderHolding(file: string, from: string): string | undefined {
  return upwardsFrom(from).find((folder) => existsSync(join(folder, file)))
}

/** Whether the file is one of the package's own, and not of a package installed inside it. */
export function isInPackage(file: string, folder: string): boolean {
  const path = relative(folder, file)
  return !isAbsolute(path) && !path.split(sep).some((part) => part === '..' || part === 'node_modules')
}

/** Whether a real path is the user's own code, such as a workspace package, and not something that was installed. */
export function isOwnCode(path: string): boolean {
  return !path.split(sep).includes('node_modules')
}

export const isCode = (file: string): boolean => /\.[cm]?[jt]sx?$/.test(file)
