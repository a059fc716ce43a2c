// A stamp is a hash of what an output was built from. Unlike file times, it survives a checkout or a copy.
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

/**
 * @param {string[]} paths Files and folders, relative to the package.
 * @returns {string}
 */
export function hashOf(paths) {
  const hash = createHash('sha256')
  for (const file of paths.flatMap(filesIn)) hash.update(`${file}\0`).update(readFileSync(join(ROOT, file)))
  return hash.digest('hex')
}

/**
 * @param {string} folder
 * @param {string} name
 * @param {string} hash
 */
export function hasStamp(folder, name, hash) {
  const file = join(folder, `.${name}.stamp`)
  return existsSync(file) && readFileSync(file, 'utf8') === hash
}

/**
 * @param {string} folder
 * @param {string} name
 * @param {string} hash
 */
export function writeStamp(folder, name, hash) {
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, `.${name}.stamp`), hash)
}

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesIn(path) {
  const stats = statSync(join(ROOT, path), { throwIfNoEntry: false })
  if (!stats?.isDirectory()) return stats === undefined ? [] : [path]
  return readdirSync(join(ROOT, path))
    .sort()
    .flatMap((name) => filesIn(`${path}/${name}`))
}
