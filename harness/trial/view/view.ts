// A throwaway view of the user's project. Tests are written to run once, alone and to their end. We run copies of them
// at once and stop them halfway, so nothing that they write may reach the project.
import { mkdirSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Launch } from '../../host/host.js'
import { canOverlay } from '../../host/linux/overlay.js'
import { HarnessError, messageOf } from '../../model/errors.js'
import { createArea, removeArea } from '../area.js'
import { borrowCopy } from './copies.js'
import type { ProjectCopy } from './copy.js'
import { dependentsIn, type Edit, editCopy, editOverlay } from './edits.js'
import { isWithin, type Project, projectsAround, realPath } from './projects.js'
import { escapeRegExp } from './strings.js'

const WRITES_FOLDER = 'project'
/** What follows the project's path in that of an installed package, which a copy only links. */
const INSTALLED = /[\\/]+node_modules[\\/]+(?![\\/]|\.bin)/

export interface View {
  /** For the launch. Without it, either paths change or there is no view. */
  overlay?: Launch['overlay']
  /** The path by which the cell reaches a file. */
  place(path: string): string
  /** The text, with each path of the project as the cell must be given it. */
  placeIn(text: string): string
  /** Call it when the cell's processes have ended. */
  close(): void
}

export interface ViewRequest {
  /** The view covers the projects that hold these folders. */
  around: string[]
  /** The trial's working area. */
  folder: string
  /** Other folders of ours, to which the cell must really write. */
  shared?: string[] | undefined
  /** With these, even if there are none, there is always a view. */
  edits?: Edit[] | undefined
}

const unchanged = (text: string): string => text
/** The project itself. */
export const NO_VIEW: View = { place: unchanged, placeIn: unchanged, close: () => {} }

export function openView({ around, folder, shared = [], edits }: ViewRequest): View {
  const choice = process.env.ISOMATRIX_VIEW?.trim() ?? ''
  if (choice === 'off' && edits === undefined) return NO_VIEW
  if (!['', 'copy', 'off'].includes(choice))
    throw new HarnessError(`ISOMATRIX_VIEW is "${choice}". Set it to "copy" or "off", or leave it unset.`)
  const projects = projectsAround(around)
  const roots = projects.map(({ root }) => root)
  const folders = roots.filter((root) => !roots.some((other) => other !== root && isWithin(root, other)))
  if (choice === 'copy' || !overlayWorks(folders)) return openCopy(projects, edits ?? [])
  const overlay = overlayOf(folders, folder, shared)
  editOverlay(edits ?? [], folders, overlay.scratch)
  return { ...NO_VIEW, overlay }
}

function overlayOf(folders: string[], area: string, shared: string[]): NonNullable<Launch['overlay']> {
  const scratch = join(area, WRITES_FOLDER)
  mkdirSync(scratch, { recursive: true })
  const covered = [area, ...shared].map(realPath).filter((each) => folders.some((root) => isWithin(each, root)))
  return { folders, scratch, shared: covered }
}

const tried = new Map<string, boolean>()

function overlayWorks(folders: string[]): boolean {
  const key = JSON.stringify([folders, realpathSync.native(tmpdir())])
  if (!tried.has(key)) {
    const area = createArea()
    try {
      tried.set(key, canOverlay(overlayOf(folders, area, [])))
    } finally {
      removeArea(area)
    }
  }
  return tried.get(key) === true
}

function openCopy(projects: Project[], edits: Edit[]): View {
  const { copy, giveBack } = borrowCopy()
  try {
    copy.refresh(
      projects,
      dependentsIn(edits),
      edits.map(({ path }) => dirname(path)),
    )
    editCopy(edits, copy)
  } catch (error) {
    giveBack()
    const roots = projects.map(({ root }) => root).join(' and ')
    throw new HarnessError(
      `Could not copy ${roots} to ${dirname(copy.folder)}, for a cell to run in: ${messageOf(error)}`,
    )
  }
  const place = (path: string): string => {
    const real = realPath(path)
    return projects.some(({ root }) => isWithin(real, root)) ? copy.place(real) : path
  }
  return { place, placeIn: textPlacer(copy, projects), close: giveBack }
}

/** A path may stand in text as it is, in a string of JSON or JavaScript, or in a URL. */
function textPlacer(copy: ProjectCopy, projects: Project[]): (text: string) => string {
  const spell = (path: string): string[] => [path, JSON.stringify(path).slice(1, -1), pathToFileURL(path).href]
  const placed = new Map(
    projects
      .filter(({ root }) => root !== sep)
      .flatMap(({ root }) => spell(root).map((text, index) => [text, spell(copy.place(root))[index] ?? text] as const)),
  )
  if (placed.size === 0) return unchanged
  const roots = [...placed.keys()].map(escapeRegExp).join('|')
  const pattern = new RegExp(`(?<![\\w.-])(?:${roots})(?![\\w.@+~-]|${INSTALLED.source})`, 'g')
  return (text) => text.replace(pattern, (root) => placed.get(root) ?? root)
}
