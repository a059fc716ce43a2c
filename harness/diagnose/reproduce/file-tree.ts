import { copyFile, mkdir, stat, symlink, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { HarnessError, messageOf } from '../../model/errors.js'

/** The contents of a folder: for each relative path, a file's text or where a link points. */
export type Tree = Record<string, string | Link>

export interface Link {
  link: string
  /** For a package: the file that each subpath in use stands for, by its key in `exports`. */
  entries?: Record<string, string>
}

/** The file system has no links to folders, as on FAT and on many network drives. */
export class NoLinksError extends HarnessError {}

export async function writeTree(folder: string, tree: Tree): Promise<void> {
  for (const [name, content] of Object.entries(tree)) {
    const path = join(folder, name)
    await mkdir(dirname(path), { recursive: true })
    await (typeof content === 'string' ? writeFile(path, content) : link(content.link, path))
  }
}

/** On Windows a junction needs no privilege, but can only point to a folder. */
async function link(target: string, path: string): Promise<void> {
  if (process.platform !== 'win32') return symlink(target, path)
  if ((await stat(target)).isFile()) return copyFile(target, path)
  await symlink(target, path, 'junction').catch((error) => {
    throw new NoLinksError(`Cannot make a junction in ${dirname(path)}: ${messageOf(error)}`)
  })
}
