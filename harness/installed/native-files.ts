// What native code a package has on disk, and what it lacks for this platform.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { globSync } from 'tinyglobby'
import { readBinary, suitsThisPlatform } from '../host/binary-file.js'
import { binaryPlatform } from '../host/paths.js'
import type { MissingBinary } from '../model/failed-load.js'
import { findPackage } from './find-package.js'
import { manifestOrEmpty } from './manifest.js'

const PLATFORM_IN_NAME =
  /\b(?:linux(?:musl)?|darwin|win32|windows|freebsd|android)-(?:x64|arm64|arm|ia32|universal|ppc64|s390x|riscv64|loong64)\b.*/

export function addonsIn(cwd: string): string[] {
  return globSync('**/*.node', { cwd, absolute: true, ignore: '**/node_modules/**', followSymbolicLinks: false })
}

/** A `binding.gyp` is an install script too: npm builds it unasked. */
export function hasInstallScripts(folder: string): boolean {
  const { preinstall, install, postinstall } = manifestOrEmpty(folder).scripts ?? {}
  return Boolean(preinstall || install || postinstall) || existsSync(join(folder, 'binding.gyp'))
}

/** `napi` configures napi-rs, and `binary` node-pre-gyp, prebuild and cmake-js. */
export function hasSources(folder: string): boolean {
  const { napi, binary } = manifestOrEmpty(folder)
  return Boolean(napi || binary) || existsSync(join(folder, 'binding.gyp'))
}

/** Whether a package's name says that it is the build for this system, processor and C library. */
export function isNamedForHere(name: string): boolean {
  const platform =
    PLATFORM_IN_NAME.exec(name)?.[0]
      .replace('windows', 'win32')
      .replace(/^linuxmusl(-\w+)/, 'linux$1-musl') ?? ''
  const [system, processor] = platform.split('-')
  // A name without a C library is glibc's, unless there is no other.
  return (
    suitsThisPlatform(`${system}-${processor}`) && (!platform.includes('musl') || binaryPlatform().endsWith('musl'))
  )
}

/** The package's optional dependency for this platform that is not installed. */
export function absentBuildOf(folder: string): MissingBinary['absent'] {
  const all = Object.entries(manifestOrEmpty(folder).optionalDependencies ?? {}).filter(([name]) =>
    isNamedForHere(name),
  )
  const forMusl = all.filter(([name]) => name.includes('musl'))
  const [name, version] = (forMusl.length > 0 ? forMusl : all).find(([one]) => !findPackage(one, folder)) ?? []
  return name === undefined ? null : { name, version: String(version) }
}

/** The package's binaries, with those of its builds for each platform. */
export function binariesOf(folder: string): string[] {
  return [folder, ...buildsOf(folder).flatMap((name) => findPackage(name, folder) ?? [])].flatMap(addonsIn)
}

const buildsOf = (folder: string): string[] =>
  Object.keys(manifestOrEmpty(folder).optionalDependencies ?? {}).filter((name) => PLATFORM_IN_NAME.test(name))

/** What the package has in place of a binary for this platform. It does not look for one that would do. */
export function missingBinaryOf(folder: string): MissingBinary {
  const builds = buildsOf(folder).filter((name) => !isNamedForHere(name) && findPackage(name, folder))
  const foreign = addonsIn(folder).map((file) => readBinary(file, true)?.platform ?? null)
  const others = [
    ...builds.flatMap((name) => PLATFORM_IN_NAME.exec(name)?.[0] ?? []),
    ...foreign.flatMap((platform) => (platform === null || suitsThisPlatform(platform) ? [] : platform)),
  ]
  return {
    code: 'missing-binary',
    platform: binaryPlatform(),
    absent: absentBuildOf(folder),
    others: [...new Set(others)].sort(),
    hasSources: hasSources(folder) && buildsOf(folder).length === 0,
  }
}

/** Whether anything shows that the package is meant to have a binary. */
export function expectsBinary(folder: string): boolean {
  return absentBuildOf(folder) !== null || hasSources(folder) || addonsIn(folder).length > 0
}
