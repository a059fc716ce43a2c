import { accessSync, constants, type Stats, statSync } from 'node:fs'
import { isAbsolute, relative, resolve, sep } from 'node:path'
import { codeOf, messageOf, UsageError } from '../../model/errors.js'

/** The absolute paths that a file name or a glob stands for, in a fixed order. `where` is for errors. */
export async function expandFiles(pattern: string, baseDir: string, where: string): Promise<string[]> {
  // A file that exists is meant as it is, even with brackets in its name.
  if (!/[*?[{(]/.test(pattern) || statOf(resolve(baseDir, pattern)) !== null) {
    return [existingFile(pattern, baseDir, where)]
  }
  const { glob } = await import('tinyglobby')
  // On Windows a backslash parts folders, where a glob would take it for an escape.
  const slashed = pattern.replaceAll(sep, '/')
  const ignore = pattern.includes('node_modules') ? [] : ['**/node_modules/**']
  const files = await glob(slashed, { cwd: baseDir, absolute: true, expandDirectories: false, ignore })
  if (files.length === 0) {
    throw new UsageError(`No file matches ${JSON.stringify(pattern)} in ${where}. Patterns start from ${baseDir}.`)
  }
  return files.sort().map((file) => resolve(file))
}

/** The absolute path of a file that can be read. */
export function existingFile(path: string, baseDir: string, where: string): string {
  const file = resolve(baseDir, path)
  const quoted = JSON.stringify(path)
  const stats = statOf(file)
  if (stats === null) {
    throw new UsageError(`Cannot find the file ${quoted} given in ${where}: there is no ${file}. Check the path.`)
  }
  if (!stats.isFile()) {
    const kind = stats.isDirectory() ? 'a folder' : 'not a regular file'
    throw new UsageError(`${quoted}, given in ${where}, is ${kind}. Name a file.`)
  }
  try {
    accessSync(file, constants.R_OK)
  } catch (error) {
    throw new UsageError(`Cannot read ${file}, given in ${where}: ${codeOf(error)}. Check its permissions.`)
  }
  return file
}

/** A path as a user would type it: relative if it is below the current folder. */
export function shownPath(file: string): string {
  const path = relative(process.cwd(), file)
  return path.startsWith('..') || isAbsolute(path) ? file : path
}

function statOf(file: string): Stats | null {
  try {
    return statSync(file)
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return null
    throw new UsageError(`Cannot open ${file}: ${messageOf(error)}. Check the path and its permissions.`)
  }
}
