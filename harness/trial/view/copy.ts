// A copy of the user's projects, for where there is no overlay. It mirrors the whole file system: the projects' own
// files are copied and all else is linked, so every relative path leads where it did.
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, dirname, isAbsolute, join, parse, relative, sep } from 'node:path'
import { upwardsFrom } from '../../host/paths.js'
import { codeOf } from '../../model/errors.js'
import { removeArea } from '../area.js'
import { TEMPORARY_PREFIX } from '../temporary.js'
import { isWithin, type Project, realPath } from './projects.js'

/** How a folder's entries are mirrored. `packages` and `broad` copy files and link subfolders. `outside` links all. */
type Zone = 'project' | 'packages' | 'broad' | 'outside'

/** Large, and written only by their tools: run records, and git's stores, whose files never change. */
const STORES = /(^|[\\/])(\.isomatrix|\.git[\\/](objects|lfs))$/
/** Test runners and compilers write to these in every run. */
const TOOL_CACHES = /node_modules[\\/]\.(cache|vite[\w-]*|tmp)$/

const isLinked = (folder: string): boolean =>
  STORES.test(folder) || (basename(folder).startsWith(TEMPORARY_PREFIX) && dirname(folder) === realPath(tmpdir()))

const PNP_MAPS = ['.pnp.cjs', '.pnp.data.json']

export class ProjectCopy {
  readonly folder: string
  #projects: Project[] = []
  #whole = new Set<string>()
  #opened = new Set<string>()
  /** For each mirrored path, how the original and its mirror were when they last matched. */
  readonly #stamps = new Map<string, string>()

  readonly #hasLinks: boolean

  constructor(folder: string, hasLinks: boolean = canLinkIn(folder)) {
    this.folder = folder
    this.#hasLinks = hasLinks
  }

  /** Where an absolute path lies in the copy. A drive of Windows becomes a folder. */
  place(path: string): string {
    const { root } = parse(path)
    return join(this.folder, root.replace(/\W/g, ''), path.slice(root.length))
  }

  /**
   * Makes the copy match the projects. Only what has changed since the last time, on either side, is copied again.
   * Folders that would be links are copied if they are in `whole`, and hold links if they are in `opened`.
   */
  refresh(projects: Project[], whole: string[] = [], opened: string[] = []): void {
    this.#projects = projects
    this.#whole = new Set(whole)
    this.#opened = new Set([...whole, ...opened].flatMap(upwardsFrom))
    for (const top of new Set(projects.map(({ root }) => parse(root).root))) this.#mirrorFolder(top, 'outside')
  }

  #mirrorFolder(folder: string, inherited: Zone): void {
    const project = this.#projects.find(({ root }) => root === folder)
    const zone = project ? (project.isBroad ? 'broad' : 'project') : inherited
    const mirror = this.place(folder)
    const existing = fs.lstatSync(mirror, { throwIfNoEntry: false })
    if (!existing?.isDirectory()) {
      if (existing) remove(mirror)
      fs.mkdirSync(mirror, { recursive: true })
    } else if ((existing.mode & 0o700) !== 0o700) fs.chmodSync(mirror, 0o755)

    const entries = entriesOf(folder)
    const unwanted = new Map(entriesOf(mirror).map((entry) => [entry.name, entry]))
    const ways = this.#projects.flatMap(({ root }) =>
      root !== folder && isWithin(root, folder) ? (root.slice(folder.length).split(sep).find(Boolean) ?? []) : [],
    )
    for (const name of ways) {
      this.#mirrorFolder(join(folder, name), 'outside')
      unwanted.delete(name)
    }
    for (const entry of entries.filter(({ name }) => !ways.includes(name))) {
      const path = join(folder, entry.name)
      const inner = entry.isDirectory() ? this.#zoneOf(path, zone) : null
      if (!this.#hasLinks && !inner && (zone === 'outside' || !entry.isFile())) continue
      try {
        if (inner) this.#mirrorFolder(path, inner)
        else if (zone !== 'outside') this.#mirrorEntry(path, mirror + sep + entry.name, entry)
        else if (!unwanted.get(entry.name)?.isSymbolicLink())
          this.#mirrorEntry(path, mirror + sep + entry.name, entry, true)
      } catch (error) {
        // It was removed meanwhile, or this user may not read it.
        if (!['ENOENT', 'EACCES', 'EPERM', 'EBUSY'].includes(codeOf(error) ?? '')) throw error
      }
      unwanted.delete(entry.name)
    }
    for (const name of unwanted.keys()) remove(join(mirror, name))
  }

  #zoneOf(folder: string, around: Zone): Zone | null {
    if (!this.#hasLinks) return zoneWithoutLinks(folder, around)
    if (around === 'outside') return null
    if (this.#whole.has(folder)) return 'project'
    return zoneOf(folder, around) ?? (this.#opened.has(folder) ? 'packages' : null)
  }

  #mirrorEntry(path: string, mirror: string, entry: fs.Dirent, onlyLinks = false): void {
    const original = entry.isDirectory() ? 'folder' : stampOf(path)
    const found = stampOf(mirror)
    if (this.#stamps.get(path) === `${original} ${found}`) return
    if (found !== null) remove(mirror)
    if (entry.isFile() && !onlyLinks) {
      fs.copyFileSync(path, mirror, fs.constants.COPYFILE_FICLONE)
      if (PNP_MAPS.includes(entry.name)) keepOuterPackages(path, mirror)
      // Build tools compare these times. Setting them also makes any later write show, however coarse the clock.
      const { atimeMs, mtimeMs } = fs.statSync(path)
      fs.utimesSync(mirror, atimeMs / 1000, mtimeMs / 1000)
    } else {
      const target = entry.isSymbolicLink() && !onlyLinks ? this.#targetOf(path) : path
      // On Windows a junction needs no privilege. Other systems ignore the type.
      fs.symlinkSync(target, mirror, entry.isFile() ? 'file' : 'junction')
    }
    this.#stamps.set(path, `${original} ${stampOf(mirror)}`)
  }

  /** A link to one of the project's own files, such as a workspace's package, must lead to the copy. */
  #targetOf(link: string): string {
    const target = fs.readlinkSync(link)
    const isOwn = isAbsolute(target) && this.#projects.some(({ root }) => isWithin(realPath(target), root))
    return isOwn ? this.place(realPath(target)) : target
  }
}

/** Null for a folder that is linked whole. */
function zoneOf(folder: string, around: Zone): Zone | null {
  const name = basename(folder)
  if (around === 'packages' && TOOL_CACHES.test(folder)) return 'project'
  if (around === 'packages')
    return name === '.bin' || (name.startsWith('@') && basename(dirname(folder)) === 'node_modules') ? around : null
  if (around !== 'project' || isLinked(folder)) return null
  // Plug'n'Play knows a package by its real path, so those that Yarn has unpacked cannot be links.
  if (name === 'node_modules' && !folder.includes(join('.yarn', 'unplugged'))) return 'packages'
  // Cargo, among others, marks its output as a cache in this way.
  return fs.existsSync(join(folder, 'CACHEDIR.TAG')) ? null : 'project'
}

/** Yarn's map gives the way to each package. Those outside the project, as in its global cache, stay where they are. */
function keepOuterPackages(original: string, mirror: string): void {
  const lead = (way: string): string => relative(dirname(mirror), join(dirname(original), way)).replaceAll(sep, '/')
  const map = fs.readFileSync(mirror, 'utf8')
  fs.writeFileSync(mirror, map.replace(/(?<="packageLocation": ")\.\.\/[^"]*(?=\/")/g, lead))
}

/** Where nothing can be linked, the project and the packages that it can reach are copied whole. */
function zoneWithoutLinks(folder: string, around: Zone): Zone | null {
  return (around === 'project' && !isLinked(folder)) || basename(folder) === 'node_modules' ? 'project' : null
}

/** FAT, many network drives and Wine have no links. */
function canLinkIn(folder: string): boolean {
  fs.mkdirSync(folder, { recursive: true })
  const link = join(folder, 'link')
  try {
    fs.symlinkSync(folder, link, 'junction')
    return fs.lstatSync(link).isSymbolicLink()
  } catch {
    return false
  } finally {
    if (stampOf(link) !== null) remove(link)
  }
}

/** Never touches what a link leads to. */
function remove(path: string): void {
  if (fs.lstatSync(path).isDirectory()) removeArea(path)
  else fs.unlinkSync(path)
}

function entriesOf(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true })
  } catch (error) {
    if (codeOf(error) === 'EACCES' || codeOf(error) === 'EPERM') return []
    throw error
  }
}

function stampOf(path: string): string | null {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false })
  return stats ? `${stats.ino}/${stats.mode}/${stats.size}/${stats.mtimeMs}/${stats.ctimeMs}` : null
}
