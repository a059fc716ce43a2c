import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, realpath, rename, rm } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { type Tree, writeTree } from '../../diagnose/reproduce/file-tree.js'
import { HarnessError, messageOf } from '../../model/errors.js'

export function cachePath(section: 'packages' | 'targets'): string {
  const { ISOMATRIX_CACHE, XDG_CACHE_HOME } = process.env
  return resolve(ISOMATRIX_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'isomatrix'), section)
}

export function shortHash(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 12)
}

/** A new, empty folder in a section of the cache. */
export async function newCacheFolder(section: string, label = 'partial'): Promise<string> {
  try {
    await mkdir(section, { recursive: true })
    return await realpath(await mkdtemp(join(section, `${label}.`)))
  } catch (error) {
    throw new HarnessError(
      `Cannot write to the cache ${section}: ${messageOf(error)}. Set ISOMATRIX_CACHE to a writable folder.`,
    )
  }
}

/** A folder with exactly these contents. It outlives the run, so that `replay` finds it. */
export async function cacheFolderWith(tree: Tree): Promise<string> {
  const folder = join(cachePath('targets'), shortHash(tree))
  if (!existsSync(folder)) {
    const partial = await newCacheFolder(dirname(folder))
    try {
      await writeTree(partial, tree)
      await rename(partial, folder)
    } catch (error) {
      await rm(partial, { recursive: true, force: true })
      if (!existsSync(folder)) throw error // Otherwise another run made it meanwhile.
    }
  }
  return realpath(folder)
}
