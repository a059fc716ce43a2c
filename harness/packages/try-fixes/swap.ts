// Puts a package from the cache in the place of the project's copy, for one run.
import { join } from 'node:path'
import { dependenciesFrom, type Installed } from '../../installed/dependencies.js'
import { findPackage } from '../../installed/find-package.js'
import { isInPackage, isOwnCode } from '../../installed/folders.js'
import { hasInstallScripts } from '../../installed/native-files.js'
import { ownerOf } from '../../installed/owner.js'
import type { Culprit } from '../../model/finding.js'
import { isWithin } from '../../trial/view/projects.js'
import { loadedIn } from '../../verdict/facts.js'
import { installInCache } from '../registry/install.js'
import { specIn } from '../target/project.js'
import type { Bench, Candidate } from './bench.js'
import type { CommandRun } from './judge.js'

/** The culprit, as the project has it. */
export interface Dependency {
  name: string
  version: string
  folder: string
  /** The file that the finding points at. */
  binary: string
  /** Those that get this copy when they ask for the package, each with the range that it asks for. */
  askers: { folder: string; range: string; isOwn: boolean }[]
  tree: Installed[]
}

/** Null for the user's own code, and for a package that the project does not depend on. */
export function dependencyOf(culprit: Culprit | null, project: string): Dependency | null {
  if (culprit?.version == null) return null
  const { package: name, version } = culprit
  const tree = [...dependenciesFrom(project).values()]
  const alike = tree.filter(({ manifest }) => manifest.name === name && manifest.version === version)
  const owning = ownerOf(culprit.binary, project).folder
  const { folder } = alike.find((one) => one.folder === owning) ?? alike[0] ?? {}
  if (folder === undefined || isOwnCode(folder)) return null
  const askers = tree.flatMap((one) => {
    const range = rangeIn(one, name)
    const asks = range !== undefined && findPackage(name, one.folder) === folder
    return asks ? { folder: one.folder, range, isOwn: isOwnCode(one.folder) } : []
  })
  return { name, version, folder, binary: culprit.binary, askers, tree }
}

function rangeIn({ folder, manifest }: Installed, name: string): string | undefined {
  const needs = isOwnCode(folder) ? manifest : { ...manifest, devDependencies: {} }
  return specIn(needs, name) ?? manifest.peerDependencies?.[name]
}

/** Installs a version in the cache. With `everywhere` it replaces all copies of the package, as an override does. */
export async function swapFor(
  { session, folder: cwd }: Bench,
  { name, folder, binary, tree }: Dependency,
  version: string,
  everywhere: boolean,
): Promise<Pick<Candidate, 'variation' | 'whyVoid'>> {
  const { allowScripts, signal } = session
  const root = await installInCache([{ name, version }], { allowScripts, cwd, signal })
  const link = join(root, 'node_modules', name)
  const others = tree.filter((one) => everywhere && one.manifest.name === name && !isOwnCode(one.folder))
  const copies = [...new Set([folder, ...others.map((one) => one.folder)])]
  const dependents = dependentsOf(name, tree)
  const whyVoid = ({ trial }: CommandRun, didWell: boolean): string | null => {
    const loaded = loadedIn(trial)
    if (loaded.some((file) => isInPackage(file, folder) || ownerOf(file, cwd).folder === folder))
      return "The command still loaded the project's own copy"
    const isUnbuilt = !allowScripts && hasInstallScripts(link) && !loaded.some((file) => isWithin(file, root))
    // Unbuilt, it may fall back on JavaScript and pass. The user's own install would build it, and bring the fault back.
    const matters = !didWell || binary.endsWith('.node')
    return isUnbuilt && matters ? 'It has an install script, which runs only with --allow-scripts' : null
  }
  return { variation: { edits: copies.map((path) => ({ path, link, dependents })), setup: { swapped: root } }, whyVoid }
}

/** The installed packages from which a chain of dependencies leads to one of this name. */
function dependentsOf(name: string, tree: Installed[]): string[] {
  const names = new Set([name])
  const found = new Set<string>()
  for (const needed of names)
    for (const one of tree.filter((each) => !isOwnCode(each.folder) && rangeIn(each, needed) !== undefined)) {
      found.add(one.folder)
      names.add(one.manifest.name ?? needed)
    }
  return [...found]
}
