// What is fetched or built once, and kept in the ignored .cache/ folder.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../setup/stamps.mjs'

export const CACHE = join(ROOT, '.cache')

/**
 * A folder of the cache, which `fill` is asked to fill unless it already has.
 * @param {string} name
 * @param {(folder: string) => void} fill
 */
export function cached(name, fill) {
  const folder = join(CACHE, name)
  // Written last, so that interrupted work is done again.
  const marker = join(folder, '.installed')
  if (!existsSync(marker)) {
    console.error(`Setting up ${folder}`)
    rmSync(folder, { recursive: true, force: true })
    mkdirSync(folder, { recursive: true })
    fill(folder)
    writeFileSync(marker, '')
  }
  return folder
}
