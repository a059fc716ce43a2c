// From a package that a backend names in `loads` or `neverLoads` to the packages that may hold its binary.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { upwardsFrom } from '../../host/paths.js'
import { findPackage } from '../../installed/find-package.js'
import { readManifest } from '../../installed/manifest.js'
import { addonsIn, hasSources } from '../../installed/native-files.js'
import type { NativePackage } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'

const PLATFORM_PACKAGE = /(^|[/-])(linux(musl)?|darwin|win32|windows|freebsd|android)(-|$)/
/** A wrapper may depend on a wrapper of the addon. */
const MAX_DEPTH = 2

/** A name that is not installed is refused: misspelt in `neverLoads`, it would always pass. */
export function resolveNativePackages(names: string[], baseDir: string, where: string): NativePackage[] {
  return names.map((name) => {
    const folder = upwardsFrom(baseDir).find((above) => readManifest(above).name === name) ?? findPackage(name, baseDir)
    const isPackage = folder !== null && existsSync(join(folder, 'package.json'))
    if (isPackage) return { name, holders: [...new Set([name, ...holdersOf(folder, MAX_DEPTH)])] }
    throw new UsageError(
      `Unknown package ${JSON.stringify(name)} in ${where}: it is neither this project nor installed for it. Name the package that you depend on, as in package.json.`,
    )
  })
}

/** A native package and its packages for each platform. For a wrapper, those of the native packages that it needs. */
function holdersOf(folder: string, depth: number): string[] {
  const { name, dependencies, optionalDependencies } = readManifest(folder)
  const needed = Object.keys({ ...dependencies, ...optionalDependencies })
  const platforms = needed.filter((one) => PLATFORM_PACKAGE.test(one))
  // Its binary may be missing, which is just what `loads` is to catch. Another package's must not stand in for it.
  const isNative = platforms.length > 0 || hasSources(folder) || addonsIn(folder).length > 0
  if (isNative) return [...(name === undefined ? [] : [name]), ...platforms]
  const installed = depth === 0 ? [] : needed.flatMap((one) => findPackage(one, folder) ?? [])
  return installed.flatMap((inner) => holdersOf(inner, depth - 1))
}
