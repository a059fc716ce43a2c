// The packages that a project depends on, found as Node finds them, so that any package manager's layout will do.
import { existsSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { globSync } from 'tinyglobby'
import { findPackage } from './find-package.js'
import { isOwnCode, upwardsFrom } from './folders.js'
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
export interface Layout {
  /** The real folder of the package that `from` gets by this name. */
  find(name: string, from: string): string | null
  manifest(folder: string): Manifest
}

/** By folder: the project that holds `from`, its workspaces, and all that they depend on. The nearest come first. */
export function dependenciesFrom(from: string): Map<string, Installed> {
  const found = new Map<string, Installed>()
  for (const root of projectFolders(from))
    addWithDependencies(found, root, null, { find: findPackage, manifest: manifestOrEmpty })
  return found
}

/** Adds a package, and all that it depends on, to those already `found`. */
export function addWithDependencies(
  found: Map<string, Installed>,
  start: string,
  startParent: Installed | null,
  layout: Layout,
): void {
  const queue: Installed[] = []
  const add = (folder: string | null, parent: Installed | null): void => {
    if (folder === null || found.has(folder)) return
    const installed = { folder, manifest: layout.manifest(folder), parent }
    found.set(folder, installed)
    queue.push(installed)
  }
  add(start, startParent)
  for (const next of queue) for (const name of namesNeededBy(next)) add(layout.find(name, next.folder), next)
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
