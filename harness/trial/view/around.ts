// The folders whose projects a cell may write to, and so gets a view of.
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { isCode } from '../../installed/folders.js'
import type { Cell } from '../../model/cell.js'
import { usersFolderOf } from './projects.js'

/** The package that is checked may lie outside the project from which it is checked. */
export function foldersAround({ workload, command, target }: Cell): string[] {
  const own = command ? [workload.file] : [process.cwd(), ...usersFolderOf(workload.file)]
  // Any other path in a command may be where it is to leave its results.
  const named = (command?.argv.slice(1) ?? [])
    .map((word) => resolve(workload.file, word.replace(/^--[\w-]+=/, '')))
    .filter((path) => isCode(path) || existsSync(join(path, 'package.json')))
  return [...own, ...[...(target?.folders ?? []), ...named].flatMap(usersFolderOf)]
}
