// Reads an install that lies in `node_modules` folders, as those of npm, pnpm, Bun and classic Yarn do.
import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { isForThisPlatform } from '../../host/binary-format.js'
import type { Layout } from '../../installed/dependencies.js'
import { type Manifest, readManifest } from '../../installed/manifest.js'
import { codeOf, messageOf } from '../../model/errors.js'

/** What a package has on disk, without what is installed inside it. */
export interface Contents {
  /** Whether it has a `.node` file for this platform. */
  hasBinary: boolean
  hasGypFile: boolean
}

export interface ScanLayout extends Layout {
  contents(folder: string): Contents
  /** What is installed at the top of a project, whether or not anything depends on it. */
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

/** Links to folders are not followed, so a cycle of them cannot trap it. */
export function contentsAt(
  folder: string,
  onUnreadable: OnUnreadable,
  isSkipped?: (path: string) => boolean,
): Contents {
  const holdsBinary = (parent: string, entries: Dirent[]): boolean =>
    entries.some((entry) => {
      if (!entry.isDirectory()) return entry.name.endsWith('.node') && isBinary(`${parent}/${entry.name}`)
      const path = `${parent}${sep}${entry.name}`
      return entry.name !== 'node_modules' && !isSkipped?.(path) && holdsBinary(path, entriesOf(path, onUnreadable))
    })
  const isBinary = (file: string): boolean => {
    try {
      return isForThisPlatform(file)
    } catch (error) {
      onUnreadable(describe(file, error))
      return false
    }
  }
  const top = entriesOf(folder, onUnreadable)
  return { hasBinary: holdsBinary(folder, top), hasGypFile: top.some(({ name }) => name === 'binding.gyp') }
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
