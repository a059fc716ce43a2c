// Which of a project's files stay out of a reproduction, and how its script finds them instead.
import { execFile } from 'node:child_process'
import { basename, dirname, relative, sep } from 'node:path'
import { folderHolding } from '../../installed/folders.js'

/** Names the project's folder to a script that is started in another. */
export const PROJECT_VARIABLE = 'PROJECT_FOLDER'

/**
 * Whether git ignores a file. Where git cannot say, as when it is missing or the folder is a copy, any file below a
 * `.gitignore` may be ignored, and the answer is null.
 */
export function isIgnored(file: string): Promise<boolean | null> {
  return new Promise((resolve) => {
    execFile('git', ['check-ignore', '--quiet', `./${basename(file)}`], { cwd: dirname(file) }, (error) => {
      if (error === null || error.code === 1) resolve(error === null)
      else resolve(folderHolding('.gitignore', dirname(file)) ? null : false)
    })
  })
}

/** A file's name as a script and its reader know it. */
export function fromProject(file: string): string {
  return relative(process.cwd(), file).replaceAll(sep, '/')
}

/** JavaScript that gives the file's path when the script runs. */
export function pathExpression(file: string): string {
  return `require('node:path').resolve(process.env.${PROJECT_VARIABLE} ?? '', ${JSON.stringify(fromProject(file))})`
}
