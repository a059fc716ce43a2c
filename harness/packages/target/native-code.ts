// What native code a target has on disk, whether or not anything loads it.
import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { PLATFORM } from '../../host/paths.js'
import { findPackage } from '../../installed/find-package.js'
import { declaresBuild, readManifest } from '../../installed/manifest.js'
import { addonsIn } from '../../installed/native-files.js'
import type { Target } from '../../model/target.js'
import { contentsAt } from '../discover/layout.js'

export interface NativeCode {
  /** The folders of the target and of the dependencies that were searched. */
  folders: string[]
  /** The binaries in them that were built for this platform, or are damaged. */
  binaries: string[]
  /** If there are no binaries: the package that should have had one. */
  missingBinary: PackageWithoutBinary | null
}

export interface PackageWithoutBinary {
  name: string
  folder: string
  /** What it has instead: sources to build, an optional dependency that is not installed, or other platforms' binaries. */
  has: 'sources' | 'optional-dependency' | 'foreign-binaries'
}

/** Searches two levels of dependencies: a wrapper, its addon, and the addon's package for this platform. */
export function findNativeCode({ folder, entry }: Target): NativeCode {
  if (folder === null) return { folders: [], binaries: [entry], missingBinary: null }
  const near = [folder, ...dependenciesOf(folder)]
  const folders = [...new Set([...near, ...near.flatMap(dependenciesOf)])]
  const binaries = folders.flatMap(binariesIn)
  return { folders, binaries, missingBinary: binaries.length > 0 ? null : (near.flatMap(lackOf)[0] ?? null) }
}

function dependenciesOf(folder: string): string[] {
  const { dependencies, optionalDependencies } = readManifest(folder)
  return Object.keys({ ...dependencies, ...optionalDependencies }).flatMap((name) => findPackage(name, folder) ?? [])
}

function binariesIn(folder: string): string[] {
  const isHidden = (path: string): boolean => basename(path).startsWith('.')
  return contentsAt(folder, () => {}, isHidden).binaries
}

function lackOf(folder: string): PackageWithoutBinary[] {
  const manifest = readManifest(folder)
  const { name = basename(folder), optionalDependencies = {} } = manifest
  const forHere = Object.keys(optionalDependencies).filter((optional) => optional.includes(PLATFORM))
  if (forHere.length > 0 && !forHere.some((optional) => findPackage(optional, folder))) {
    return [{ name, folder, has: 'optional-dependency' }]
  }
  if (declaresBuild(manifest) || existsSync(join(folder, 'binding.gyp'))) return [{ name, folder, has: 'sources' }]
  return addonsIn(folder).length > 0 ? [{ name, folder, has: 'foreign-binaries' }] : []
}
