// The packages that a project depends on, found as Node finds them, so that any package manager's layout will do.
import { existsSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { globSync } from 'tinyglobby'
import { upwardsFrom } from '../host/paths.js'
import { groupBy } from '../model/collections.js'
import { findPackage } from './find-package.js'
import { isOwnCode } from './folders.js'
import { type Manifest, manifestOrEmpty } from './manifest.js'

const WORKSPACE_DEPTH = 4

export interface Installed {
  /** A real path. */
  folder: string
  manifest: Manifest
  /** The package before it on the shortest chain from the project. Null for the project and its workspaces. */
  parent: Installed | null
}

/** How to read an install. */
export interface InstallLayout {
  /** The real folder of the package that `from` gets by this name. */
  find(name: string, from: string): string | null
  manifest(folder: string): Manifest
}

/** By folder: the project that holds `from`, its workspaces, and all that they depend on. The nearest come first. */
export function dependenciesFrom(from: string): Map<string, Installed> {
  const found = new Map<string, Installed>()
  addProjects(found, projectFolders(from), { find: findPackage, manifest: manifestOrEmpty })
  return found
}

/** Adds projects, and all that they depend on. What isomatrix needs comes last, so that any other chain is preferred. */
export function addProjects(found: Map<string, Installed>, folders: string[], layout: InstallLayout): void {
  for (const folder of folders) addWithDependencies(found, folder, null, layout, isHarness)
  for (const harness of [...found.values()].filter(isHarness))
    for (const name of namesNeededBy(harness))
      addWithDependencies(found, layout.find(name, harness.folder), harness, layout)
}

const isHarness = ({ manifest, parent }: Installed): boolean => manifest.name === 'isomatrix' && parent !== null

/** Adds a package, and all that it depends on, to those already `found`. */
export function addWithDependencies(
  found: Map<string, Installed>,
  start: string | null,
  startParent: Installed | null,
  layout: InstallLayout,
  isLeaf?: (installed: Installed) => boolean,
): void {
  const queue: Installed[] = []
  const add = (folder: string | null, parent: Installed | null): void => {
    if (folder === null || found.has(folder)) return
    const installed = { folder, manifest: layout.manifest(folder), parent }
    found.set(folder, installed)
    if (!isLeaf?.(installed)) queue.push(installed)
  }
  add(start, startParent)
  for (const next of queue) for (const name of namesNeededBy(next)) add(layout.find(name, next.folder), next)
}

/** The folders of the packages that the project cannot do without: some chain to each has no optional dependency. */
export function requiredIn(found: Map<string, Installed>, layout: InstallLayout): Set<string> {
  const required = new Set([...found.values()].filter(({ parent }) => parent === null).map(({ folder }) => folder))
  const children = groupBy([...found.values()], ({ parent }) => parent?.folder)
  for (const folder of required) {
    const installed = found.get(folder)
    if (installed === undefined || isHarness(installed)) continue
    const { optionalDependencies, peerDependenciesMeta, dependencies, devDependencies } = installed.manifest
    const declared = new Set<string | null>()
    for (const name of namesNeededBy(installed)) {
      const other = layout.find(name, folder)
      const isOnlyPeer = !dependencies?.[name] && !(isOwnCode(folder) && devDependencies?.[name])
      const isOptional =
        optionalDependencies?.[name] !== undefined || (isOnlyPeer && peerDependenciesMeta?.[name]?.optional)
      declared.add(other)
      if (other !== null && !isOptional) required.add(other)
    }
    // Nothing says that what lies here undeclared is optional.
    for (const child of children.get(folder) ?? []) if (!declared.has(child.folder)) required.add(child.folder)
  }
  return required
}

/** The names from the project down to the package's parent, such as `['my-app', 'vite']`. */
export function chainTo({ parent }: Installed): string[] {
  return parent === null ? [] : [...chainTo(parent), parent.manifest.name ?? 'the project']
}

function namesNeededBy({ folder, manifest }: Installed): string[] {
  const { dependencies, optionalDependencies, peerDependencies, devDependencies } = manifest
  const development = isOwnCode(folder) ? devDependencies : {}
  return Object.keys({ ...dependencies, ...optionalDependencies, ...development, ...peerDependencies })
}

function projectFolders(from: string): string[] {
  if (!existsSync(from)) return []
  const above = upwardsFrom(realpathSync(from)).filter((folder) => existsSync(join(folder, 'package.json')))
  const root = above.find(
    (folder) => manifestOrEmpty(folder).workspaces || existsSync(join(folder, 'pnpm-workspace.yaml')),
  )
  if (root === undefined) return above.slice(0, 1)
  const search = { cwd: root, absolute: true, deep: WORKSPACE_DEPTH, ignore: '**/node_modules/**' }
  const members = globSync('**/package.json', { ...search, followSymbolicLinks: false }).map((file) => dirname(file))
  return [...above.slice(0, 1), root, ...members.sort()]
}
