// Finds a command's program as npm does for a package's scripts.

import { existsSync } from 'node:fs'
import { delimiter, join, resolve, sep } from 'node:path'
import which from 'which'
import { upwardsFrom } from './paths.js'

/** `path` after the `node_modules/.bin` of `folder` and of each folder above it. */
export function withLocalPrograms(folder: string, path: string | undefined): string {
  const found = upwardsFrom(folder)
    .map((at) => join(at, 'node_modules', '.bin'))
    .filter(existsSync)
  return [...found, ...(path ? [path] : [])].join(delimiter)
}

/** The path of a program that can be run, or null. A name without a slash is looked for on PATH. */
export const findProgram = (name: string): string | null => which.sync(name, { nothrow: true })

/** The absolute path of what `name` runs in `folder`, or null if there is no such program. */
export function findCommand(name: string, folder: string, path: string): string | null {
  const isPath = name.includes('/') || name.includes(sep)
  const folders = path.split(delimiter).map((entry) => resolve(folder, entry))
  return which.sync(isPath ? resolve(folder, name) : name, { path: folders.join(delimiter), nothrow: true })
}

/** Says why `findCommand` found nothing, and what to do. */
export function whyNoProgram(name: string, folder: string): string {
  const quoted = JSON.stringify(name)
  if (name !== '' && existsSync(resolve(folder, name)))
    return `${quoted} is not a program that can be run. Put its interpreter first, as in \`node ${name}\`, or give the path of an executable file.`
  const hint = /\s/.test(name)
    ? 'No shell reads the command: give each word as an argument of its own, or use `sh -c`.'
    : 'Check its spelling, and that it is installed.'
  return `The command ${quoted} was not found in node_modules/.bin or on PATH. ${hint}`
}
