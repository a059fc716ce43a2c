// Reads an install that lies in `node_modules` folders, as those of npm, pnpm, Bun and classic Yarn do.
import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import type { InstallLayout } from '../../installed/dependencies.js'
import { type Manifest, readManifest } from '../../installed/manifest.js'
import { codeOf, messageOf } from '../../model/errors.js'
import { kindOfFile } from './file-kind.js'

/** What a package has on disk, without what is installed inside it. */
export interface Contents {
  /** Its addons for this platform, and those that are too damaged to be for any. */
  binaries: string[]
  hasGypFile: boolean
}

export interface ScanLayout extends InstallLayout {
  contents(folder: string): Contents
  /** What is installed in a folder's own `node_modules`, whether or not anything depends on it. */
  topNames(folder: string): string[]
}

/** Told of what cannot be read, and so may hide an addon. */
export type OnUnreadable = (message: string) => void

export function nodeModulesLayout(onUnreadable: OnUnreadable): ScanLayout {
  const lookups = new Map<string, string | null>()
  function find(name: string, from: string): string | null {
    const path = `${from}/node_modules/${name}`
    let found = lookups.get(path)
    if (found === undefined) {
      found = namesIn(from).has(name.split('/')[0] as string) ? realFolder(path, onUnreadable) : null
      if (found === null && dirname(from) !== from) found = find(name, dirname(from))
      lookups.set(path, found)
    }
    return found
  }
  const listings = new Map<string, Set<string>>()
  function namesIn(folder: string): Set<string> {
    const path = `${folder}/node_modules`
    const names =
      listings.get(folder) ?? new Set(existsSync(path) ? entriesOf(path, onUnreadable).map(({ name }) => name) : [])
    listings.set(folder, names)
    return names
  }
  const inScope = (folder: string, scope: string) =>
    entriesOf(join(folder, 'node_modules', scope), onUnreadable).map(({ name }) => `${scope}/${name}`)
  return {
    find,
    manifest: (folder) => manifestAt(folder, onUnreadable),
    contents: (folder) => contentsAt(folder, onUnreadable),
    topNames: (folder) =>
      [...namesIn(folder)].flatMap((name) =>
        name.startsWith('@') ? inScope(folder, name) : name.startsWith('.') ? [] : name,
      ),
  }
}

export function manifestAt(folder: string, onUnreadable: OnUnreadable): Manifest {
  try {
    // There are thousands, and this is several times faster than the reader that forgives and explains mistakes.
    return JSON.parse(readFileSync(`${folder}/package.json`, 'utf8')) ?? {}
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return {}
  }
  try {
    return readManifest(folder)
  } catch (error) {
    onUnreadable(messageOf(error))
    return {}
  }
}

/** Resolvers and bundlers are tested on empty files with every extension. */
export const TEST_DATA = /[\\/]_*(tests?|fixtures?|specs?|examples?)_*[\\/]/

/** Links to folders are not followed, so a cycle of them cannot trap it. */
export function contentsAt(
  folder: string,
  onUnreadable: OnUnreadable,
  isSkipped?: (path: string) => boolean,
): Contents {
  const top = entriesOf(folder, onUnreadable)
  const contents: Contents = { binaries: [], hasGypFile: top.some(({ name }) => name === 'binding.gyp') }
  function search(parent: string, entries: Dirent[]): void {
    for (const entry of entries) {
      const path = `${parent}${sep}${entry.name}`
      if (entry.isFile() || (entry.isSymbolicLink() && entry.name.endsWith('.node'))) add(path)
      else if (entry.isDirectory() && entry.name !== 'node_modules' && !isSkipped?.(path))
        search(path, entriesOf(path, onUnreadable))
    }
  }
  function add(file: string): void {
    try {
      const kind = kindOfFile(file)
      if (kind === 'addon' || (kind === 'damaged' && !TEST_DATA.test(file.slice(folder.length))))
        contents.binaries.push(file)
    } catch (error) {
      onUnreadable(describe(file, error))
    }
  }
  search(folder, top)
  return contents
}

export function realFolder(path: string, onUnreadable: OnUnreadable): string | null {
  try {
    return realpathSync.native(path)
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') onUnreadable(describe(path, error))
    return null
  }
}

function entriesOf(folder: string, onUnreadable: OnUnreadable): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true })
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') onUnreadable(describe(folder, error))
    return []
  }
}

function describe(path: string, error: unknown): string {
  return codeOf(error) === 'ELOOP' ? `${path} is a cycle of links.` : `Cannot read ${path}: ${codeOf(error)}.`
}
