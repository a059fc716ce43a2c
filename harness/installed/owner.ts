// From a binary to the package that people depend on.
import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, sep } from 'node:path'
import type { Culprit } from '../model/finding.js'
import { chainTo, dependenciesFrom, type Installed } from './dependencies.js'
import { findPackage } from './find-package.js'
import { isOwnCode } from './folders.js'
import { type Manifest, manifestOrEmpty, namedPackageAround } from './manifest.js'

export interface Owner extends Culprit {
  /** Null for a binary in no package. */
  folder: string | null
}

const trees = new Map<string, Map<string, Installed>>()

/** A project's dependencies are read once, when first needed. */
function treeOf(project: string): Map<string, Installed> {
  if (!trees.has(project)) trees.set(project, dependenciesFrom(project))
  return trees.get(project) as Map<string, Installed>
}

export function ownerOf(binary: string, project: string = process.cwd()): Owner {
  const real = existsSync(binary) ? realpathSync(binary) : binary
  const folder = namedPackageAround(dirname(real))
  if (folder === undefined || isOwnCode(folder) !== isOwnCode(real))
    return { package: basename(binary), version: null, binary, via: [], folder: null }
  // It may belong to another project, as when a script changes folder, or npx installed it.
  const isOurs = treeOf(project).has(folder)
  const tree = treeOf(isOurs ? project : (folder.split(`${sep}node_modules${sep}`)[0] as string))
  const owner = folded(tree.get(folder) ?? { folder, manifest: manifestOrEmpty(folder), parent: null }, tree)
  const { name = basename(owner.folder), version = null } = owner.manifest
  return { package: name, version, binary, via: isOurs ? chainTo(owner) : [], folder: owner.folder }
}

export const asCulprit = ({ folder: _, ...culprit }: Owner): Culprit => culprit

/** The owner's folder, or for a file in no package its own. */
export const ownersFolder = (file: string): string => ownerOf(file).folder ?? dirname(file)

/** The package for which this one is the build for one platform, or else the package itself. */
export function folded(installed: Installed, tree: Map<string, Installed>, find = findPackage): Installed {
  const { folder, manifest } = installed
  if (!isPlatformBuild(manifest)) return installed
  const choosers = [...tree.values()].filter(
    (other) =>
      !isPlatformBuild(other.manifest) &&
      Object.hasOwn(other.manifest.optionalDependencies ?? {}, manifest.name ?? '') &&
      find(manifest.name ?? '', other.folder) === folder,
  )
  // Projects and other packages list a platform's build too, to make sure that npm installs it.
  const twins = choosers.filter((other) => other.manifest.version === manifest.version)
  const published = (other: Installed): boolean => !isOwnCode(other.folder)
  return twins.find(published) ?? twins[0] ?? choosers.find(published) ?? installed
}

/** A package for one system may still be a library in its own right. One for one processor too, or a bare binary, is not. */
export function isPlatformBuild({ os, cpu, main }: Manifest): boolean {
  const isOne = (list: string | string[] | undefined): boolean => /^\w+$/.test(String(list ?? ''))
  return isOne(os) && (isOne(cpu) || String(main).endsWith('.node'))
}
