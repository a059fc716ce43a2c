// Reads what a package says about itself in its package.json.

import { join } from 'node:path'
import { readJsonFile } from '../host/json-file.js'
import { orElse } from '../host/or-else.js'
import { upwardsFrom } from '../host/paths.js'
import { codeOf, messageOf, UsageError } from '../model/errors.js'

export interface Manifest {
  name?: string
  version?: string
  type?: string
  scripts?: Record<string, string>
  dependencies?: Record<string, string>
  devDependencies?: Record<string, string>
  optionalDependencies?: Record<string, string>
  peerDependencies?: Record<string, string>
  peerDependenciesMeta?: Record<string, { optional?: boolean } | null>
  main?: string
  engines?: { node?: string }
  os?: string | string[]
  cpu?: string | string[]
  workspaces?: unknown
  napi?: unknown
  binary?: unknown
}

/** Empty if the folder has no package.json. One that cannot be read is a UsageError. */
export function readManifest(folder: string): Manifest {
  const file = join(folder, 'package.json')
  try {
    return readJsonFile(file) ?? {}
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return {}
    throw error instanceof UsageError ? error : new UsageError(`Cannot read ${file}: ${messageOf(error)}`)
  }
}

/** For a package that is only passed on the way: a broken manifest there must not stop the search. */
export function manifestOrEmpty(folder: string): Manifest {
  return orElse({}, () => readManifest(folder))
}

/**
 * Whether it configures a tool that builds or downloads an addon: napi-rs with `napi`, and node-pre-gyp, prebuild or
 * cmake-js with `binary`. A `binary` that only lists versions of Node-API says so only beside an install script.
 */
export function declaresBuild({ napi, binary, scripts }: Manifest): boolean {
  if (napi && typeof napi === 'object') return true
  return Boolean(binary && typeof binary === 'object' && ('module_name' in binary || scripts?.install))
}

/** The folder of the nearest package.json that has a name. One without only sets the module type of a folder. */
export function namedPackageAround(folder: string): string | undefined {
  return upwardsFrom(folder).find((above) => manifestOrEmpty(above).name)
}

/** What to give `npm install` to get the package in `folder` under this name. */
export function installSpec(name: string, folder: string): string {
  const { name: published = name, version } = readManifest(folder)
  if (version === undefined) return name
  return published === name ? `${name}@${version}` : `${name}@npm:${published}@${version}`
}
