// A name that stands for a folder beside it. It is a link, or a file with the folder's name where links cannot be made.
import { lstatSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { codeOf } from '../model/errors.js'

const MARK = 'isomatrix folder: '
const MAX_BYTES = 1024

/** Fails with EEXIST if the name is taken. */
export function makePointer(path: string, name: string): void {
  try {
    // On Windows, making a link takes a privilege.
    if (process.platform !== 'win32') {
      symlinkSync(name, path)
      return
    }
  } catch (error) {
    if (codeOf(error) !== 'EPERM' && codeOf(error) !== 'ENOTSUP') throw error
  }
  writeFileSync(path, `${MARK}${name}\n`, { flag: 'wx' })
}

/** The name that a pointer holds, or null if this is no pointer. */
export function readPointer(path: string): string | null {
  try {
    const stats = lstatSync(path)
    if (stats.isSymbolicLink()) return readlinkSync(path)
    const text = stats.isFile() && stats.size < MAX_BYTES ? readFileSync(path, 'utf8') : ''
    return text.startsWith(MARK) ? basename(text.slice(MARK.length).trim()) : null
  } catch {
    return null
  }
}

/** A path by which the system reaches the folder. It follows links itself, so only a pointer file is replaced. */
export function followPointer(path: string): string {
  const name = readPointer(path)
  return name === null || lstatSync(path).isSymbolicLink() ? path : join(dirname(path), name)
}
