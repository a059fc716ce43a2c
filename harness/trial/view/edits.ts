// Changes that a trial sees in its view of the project, and that the project itself never gets.
import fs from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { HarnessError } from '../../model/errors.js'
import { removeArea } from '../area.js'
import { isWithin } from './projects.js'

/** What stands at `path`, whose folder is a real path: a file with this text, or a link to a folder. */
export type Edit = { path: string; text: string } | { path: string; link: string; dependents: string[] }

/** Node resolves from a package's real path. So a copy cannot only link those that must find a replaced package. */
export const dependentsIn = (edits: Edit[]): string[] =>
  edits.flatMap((edit) => ('link' in edit ? edit.dependents : []))

/** Writes them to the upper layer of each folder's overlay, which the warden keeps in `NUMBER/written`. */
export function editOverlay(edits: Edit[], folders: string[], scratch: string): void {
  // Links come last, so that no folder is made through one.
  for (const edit of edits.toSorted(
    (a, b) => Number('link' in a) - Number('link' in b) || b.path.length - a.path.length,
  )) {
    const index = folders.findIndex((folder) => isWithin(edit.path, folder))
    if (index < 0) throw outside(edit)
    const target = join(scratch, String(index), 'written', relative(folders[index] as string, edit.path))
    fs.mkdirSync(dirname(target), { recursive: true })
    write(edit, target, scratch)
  }
}

/** The copy's next refresh undoes them. */
export function editCopy(edits: Edit[], copy: { folder: string; place(path: string): string }): void {
  for (const edit of edits) write(edit, copy.place(edit.path), copy.folder)
}

function write(edit: Edit, target: string, within: string): void {
  // Through a link, the write would reach a real file.
  if (!isWithin(fs.realpathSync(dirname(target)), fs.realpathSync(within))) throw outside(edit)
  const old = fs.lstatSync(target, { throwIfNoEntry: false })
  if (old?.isDirectory()) removeArea(target)
  else if (old) fs.unlinkSync(target)
  if ('text' in edit) fs.writeFileSync(target, edit.text)
  else fs.symlinkSync(edit.link, target, 'junction')
}

const outside = ({ path }: Edit): Error => new HarnessError(`${path} lies outside the project.`)
