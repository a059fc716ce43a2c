// Finds the addons among a project's packages, from files alone.
import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { PLATFORM } from '../../host/paths.js'
import { chainTo, type Installed, requiredIn } from '../../installed/dependencies.js'
import { isOwnCode } from '../../installed/folders.js'
import { declaresBuild, type Manifest } from '../../installed/manifest.js'
import { folded, isPlatformBuild } from '../../installed/owner.js'
import type { PackageWithoutBinary } from '../target/native-code.js'
import { contentsAt } from './layout.js'
import type { ProjectTree } from './project-tree.js'

export interface Addon {
  /** The name that people import. */
  name: string
  version: string | null
  via: string[]
  installed: Installed
  /** Set if it has no binary for this platform. */
  missing: PackageWithoutBinary | null
  /** Its binaries for this platform, with those of the packages that are folded into it. */
  binaries: string[]
  /** False if the project has it only through an optional dependency. */
  isRequired: boolean
}

/** By name and version. Copies of one version count once, unless only some of them were built. */
export function findAddons(tree: ProjectTree): Addon[] {
  const owners = new Map<Installed, Addon>()
  const required = requiredIn(tree.packages, tree.layout)
  for (const installed of tree.packages.values()) {
    const state = stateOf(installed, tree)
    if (state === null) continue
    const owner = importedAs(folded(installed, tree.packages, tree.layout.find))
    const missing = Array.isArray(state) ? null : { name: nameOf(installed), folder: installed.folder, has: state }
    const addon = owners.get(owner) ?? { ...addonOf(owner), missing, isRequired: required.has(owner.folder) }
    if (Array.isArray(state))
      Object.assign(addon, { missing: null, binaries: [...new Set([...addon.binaries, ...state])] })
    owners.set(owner, addon)
  }
  const copies = new Map<string, Addon>()
  for (const addon of [...tree.packages.values()].flatMap((installed) => owners.get(installed) ?? [])) {
    const key = `${addon.name}\0${addon.version}\0${addon.missing === null}`
    if (!copies.has(key) || (addon.isRequired && !copies.get(key)?.isRequired)) copies.set(key, addon)
  }
  return [...copies.values()].sort(byNameAndVersion)
}

/** A package as an addon of which no binary is known. */
export function addonOf(installed: Installed): Addon {
  const { version } = installed.manifest
  return {
    name: nameOf(installed),
    version: version ? String(version) : null,
    via: chainTo(installed),
    installed,
    missing: null,
    binaries: [],
    isRequired: true,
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

/** Its binaries, or what it has in their place. Null if it is no addon on this platform. */
function stateOf({ folder, manifest }: Installed, tree: ProjectTree): string[] | PackageWithoutBinary['has'] | null {
  const { main, optionalDependencies } = manifest
  // Every project that runs a scan has installed isomatrix, whose own binaries are no part of that project.
  if (manifest.name === 'isomatrix') return null
  const isMainBinary = String(main).endsWith('.node')
  // An application may hold copies of binaries, as in a bundle. Loading it would start it.
  if (folder === tree.root && !declaresBuild(manifest) && !isMainBinary && !existsSync(join(folder, 'binding.gyp')))
    return null
  const isOthers = (path: string) => basename(path).startsWith('.') || tree.packages.has(path)
  const { binaries, hasGypFile } = isOwnCode(folder)
    ? contentsAt(folder, (message) => tree.gaps.add(message), isOthers)
    : tree.layout.contents(folder)
  if (!allowsThisPlatform(manifest)) return null
  if (binaries.length > 0) return binaries
  if (isPlatformBuild(manifest)) return null
  const hasSources = declaresBuild(manifest) || hasGypFile || isMainBinary
  // An application lists a platform's build only to make sure that npm installs it.
  if (isOwnCode(folder) && !hasSources) return null
  const forHere = Object.keys(optionalDependencies ?? {}).filter((name) => name.includes(PLATFORM))
  const builds = forHere.flatMap((name) => tree.layout.find(name, folder) ?? [])
  if (forHere.length > 0 && builds.length === 0) return 'optional-dependency'
  if (!hasSources) return null
  const built = builds.flatMap((build) => tree.layout.contents(build).binaries)
  return built.length > 0 ? built : 'sources'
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
