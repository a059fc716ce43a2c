import { mkdirSync, realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { project, ROOT } from './cli.js'

/** Like `project`, but its files can import `isomatrix` and `vitest`, as after an install. */
export function installedProject(files = {}) {
  const folder = project(files)
  mkdirSync(join(folder, 'node_modules'), { recursive: true })
  symlinkSync(ROOT, join(folder, 'node_modules/isomatrix'))
  symlinkSync(realpathSync(join(ROOT, 'node_modules/vitest')), join(folder, 'node_modules/vitest'))
  return folder
}
