// Finds the addons among a project's packages, from files alone.
import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { PLATFORM } from '../../host/paths.js'
import { chainTo, type Installed } from '../../installed/dependencies.js'
import { isOwnCode } from '../../installed/folders.js'
import type { Manifest } from '../../installed/manifest.js'
import { folded, isPlatformBuild } from '../../installed/owner.js'
import type { MissingBinary } from '../target/native-code.js'
import { contentsAt } from './layout.js'
import type { ProjectTree } from './project-tree.js'

export interface Addon {
  /** The name that people import. */
  name: string
  version: string | null
  via: string[]
  installed: Installed
  /** Set if it has no binary for this platform. */
  missing: MissingBinary | null
}

/** By name and version. Copies of one version count once, unless only some of them were built. */
export function findAddons(tree: ProjectTree): Addon[] {
  const owners = new Map<Installed, MissingBinary | null>()
  for (const installed of tree.packages.values()) {
    const state = stateOf(installed, tree)
    if (state === null) continue
    const owner = importedAs(folded(installed, tree.packages, tree.layout.find))
    if (state === 'built') owners.set(owner, null)
    else if (!owners.has(owner)) owners.set(owner, { name: nameOf(installed), folder: installed.folder, has: state })
  }
  const copies = new Map<string, Addon>()
  for (const installed of tree.packages.values()) {
    if (!owners.has(installed)) continue
    const addon = addonOf(installed, owners.get(installed) ?? null)
    const key = `${addon.name}\0${addon.version}\0${addon.missing === null}`
    if (!copies.has(key)) copies.set(key, addon)
  }
  return [...copies.values()].sort(byNameAndVersion)
}

export function addonOf(installed: Installed, missing: MissingBinary | null): Addon {
  const { version } = installed.manifest
  return {
    name: nameOf(installed),
    version: version ? String(version) : null,
    via: chainTo(installed),
    installed,
    missing,
  }
}

export function byNameAndVersion(a: Addon, b: Addon): number {
  return (
    a.name.localeCompare(b.name, 'en') || String(a.version).localeCompare(String(b.version), 'en', { numeric: true })
  )
}

function nameOf({ folder, manifest }: Installed): string {
  return String(manifest.name || (isOwnCode(folder) ? basename(folder) : folder.split('/node_modules/').at(-1)))
}

/** Null if it is no addon on this platform. */
function stateOf({ folder, manifest }: Installed, tree: ProjectTree): 'built' | MissingBinary['has'] | null {
  const { napi, binary, main, optionalDependencies } = manifest
  // Every project that runs a scan has installed isomatrix, whose own binaries are no part of that project.
  if (manifest.name === 'isomatrix') return null
  // `napi` configures napi-rs, and `binary` node-pre-gyp, prebuild and cmake-js.
  const declaresBuild = [napi, binary].some((settings) => settings && typeof settings === 'object')
  const isMainBinary = String(main).endsWith('.node')
  // An application may hold copies of binaries, as in a bundle. Loading it would start it.
  if (folder === tree.root && !declaresBuild && !isMainBinary && !existsSync(join(folder, 'binding.gyp'))) return null
  const isOthers = (path: string) => basename(path).startsWith('.') || tree.packages.has(path)
  const { hasBinary, hasGypFile } = isOwnCode(folder)
    ? contentsAt(folder, (message) => tree.gaps.add(message), isOthers)
    : tree.layout.contents(folder)
  if (!allowsThisPlatform(manifest)) return null
  if (hasBinary) return 'built'
  if (isPlatformBuild(manifest)) return null
  const hasSources = declaresBuild || hasGypFile || isMainBinary
  // An application lists a platform's build only to make sure that npm installs it.
  if (isOwnCode(folder) && !hasSources) return null
  const forHere = Object.keys(optionalDependencies ?? {}).filter((name) => name.includes(PLATFORM))
  const builds = forHere.flatMap((name) => tree.layout.find(name, folder) ?? [])
  if (forHere.length > 0 && builds.length === 0) return 'optional-dependency'
  if (!hasSources) return null
  return builds.some((build) => tree.layout.contents(build).hasBinary) ? 'built' : 'sources'
}

function allowsThisPlatform({ os, cpu }: Manifest): boolean {
  const allows = (listed: string | string[] | undefined, here: string): boolean => {
    const list = [listed ?? []].flat().map(String)
    return (
      !list.includes(`!${here}`) &&
      (list.includes(here) || list.every((item) => item === 'any' || item.startsWith('!')))
    )
  }
  return allows(os, process.platform) && allows(cpu, process.arch)
}

/** An optional dependency that is named after its parent, as `x-native` is after `x`, is the parent's native half. */
function importedAs(installed: Installed): Installed {
  const { parent, manifest } = installed
  if (parent === null || isOwnCode(parent.folder)) return installed
  const name = String(manifest.name)
  const isOptional = Object.hasOwn(parent.manifest.optionalDependencies ?? {}, name)
  return isOptional && name.startsWith(`${parent.manifest.name}-`) ? parent : installed
}
