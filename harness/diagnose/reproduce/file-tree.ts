import { mkdir, symlink, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'

/** The contents of a folder: for each relative path, a file's text or where a link points. */
export type Tree = Record<string, string | { link: string }>

export async function writeTree(folder: string, tree: Tree): Promise<void> {
  for (const [name, content] of Object.entries(tree)) {
    const path = join(folder, name)
    await mkdir(dirname(path), { recursive: true })
    await (typeof content === 'string' ? writeFile(path, content) : symlink(content.link, path, 'junction'))
  }
}
