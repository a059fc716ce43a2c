import { isAbsolute, relative, sep } from 'node:path'
import { shellWord } from '../../../reporters/text/shell.js'

/** A path for a command, which cannot be taken for a package's name. */
export function pathWord(folder: string, cwd: string): string {
  const path = relative(cwd, folder)
  return shellWord(path === '' ? '.' : path.startsWith('..') || isAbsolute(path) ? path : `.${sep}${path}`)
}
