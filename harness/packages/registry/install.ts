import { existsSync } from 'node:fs'
import { readFile, realpath, rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { binaryPlatform } from '../../host/paths.js'
import { followPointer, makePointer } from '../../host/pointer.js'
import { codeOf } from '../../model/errors.js'
import type { Target } from '../../model/target.js'
import { cachePath, newCacheFolder, shortHash } from './cache.js'
import { type NpmSettings, npmInstall } from './npm.js'
import { readNpmSettings } from './settings.js'

export interface PackageVersion {
  name: string
  /** An exact version, a range or a tag. */
  version: string
}

export interface InstallOptions {
  allowScripts: boolean
  /** A folder of the project whose registries apply. By default, the current one. */
  cwd?: string
  signal?: AbortSignal
  /** Told when npm has to run, which can take minutes. */
  onInstall?: (specs: string[]) => void
}

const EXACT_VERSION = /^\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/

const specOf = ({ name, version }: PackageVersion): string => `${name}@${version}`

/** Installs the packages together in the cache, unless they are there. Returns the folder that holds `node_modules`. */
export async function installInCache(packages: PackageVersion[], options: InstallOptions): Promise<string> {
  const cache = cachePath('packages')
  const specs = packages.map(specOf)
  const settings = await readNpmSettings(
    packages.map(({ name }) => name),
    options.cwd ?? process.cwd(),
    options.signal,
  )
  const entryOf = (exact: PackageVersion[]) => join(cache, entryName(exact, options.allowScripts, settings))
  if (packages.every(({ version }) => EXACT_VERSION.test(version)) && isInstalled(entryOf(packages))) {
    return realpath(followPointer(entryOf(packages)))
  }

  const folder = await newCacheFolder(cache, packages[0]?.name.replace('/', '+'))
  try {
    options.onInstall?.(specs)
    await npmInstall(folder, specs, settings, options)
    const entry = entryOf(await Promise.all(packages.map(({ name }) => installedVersion(folder, name))))
    if (!isInstalled(entry)) await publish(folder, entry)
    const published = await realpath(followPointer(entry))
    if (published !== folder) await rm(folder, { recursive: true, force: true })
    return published
  } catch (error) {
    await rm(folder, { recursive: true, force: true })
    throw error
  }
}

const isInstalled = (entry: string): boolean => existsSync(followPointer(entry))

/** Covers all that changes what npm leaves on disk, including the platform and ABI that install scripts compile for. */
function entryName(packages: PackageVersion[], allowScripts: boolean, { registries }: NpmSettings): string {
  const specs = packages.map(specOf)
  const key = [specs, registries, allowScripts, ...binaryPlatform().split('-'), process.versions.modules]
  return `${specs[0]?.replaceAll('/', '+')}-${shortHash(key)}`
}

/**
 * Makes the cache's entry, a pointer to the finished install. So a half-finished install is never used, and two runs can
 * safely install at once. The folder stays where it was built, because install scripts may record its path.
 */
async function publish(folder: string, entry: string): Promise<void> {
  if (!isInstalled(entry)) await rm(entry, { force: true }) // A pointer whose folder was deleted.
  try {
    makePointer(entry, basename(folder))
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error
  }
}

/** Removes the target's install from the cache, so that the next check installs it anew. */
export async function discardInstall({ origin, name, resolveFrom }: Target): Promise<void> {
  const root = origin === 'registry' && name !== null ? resolveFrom[name] : undefined
  if (root !== undefined) await rm(root, { recursive: true, force: true })
}

async function installedVersion(folder: string, name: string): Promise<PackageVersion> {
  const manifest = JSON.parse(await readFile(join(folder, 'node_modules', name, 'package.json'), 'utf8'))
  return { name, version: manifest.version }
}
