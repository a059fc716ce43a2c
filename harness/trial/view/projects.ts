// Which folders count as the user's project, and so get a view.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { dirname, isAbsolute, join, relative, sep } from 'node:path'
import { distFile, upwardsFrom } from '../../host/paths.js'

export interface Project {
  root: string
  /** It is the home folder, the temporary one, or above those. Its subfolders are not the project's. */
  isBroad: boolean
}

/** Whether `path` is the folder, or lies in it. */
export function isWithin(path: string, folder: string): boolean {
  const way = relative(folder, path)
  return !isAbsolute(way) && way.split(sep)[0] !== '..'
}

export const realPath = (path: string): string => (existsSync(path) ? realpathSync(path) : path)

/** The folder that a path names or lies in. There is none for what was installed, or what isomatrix ships. */
export function usersFolderOf(path: string): string[] {
  const real = realPath(path)
  if (!existsSync(real) || isWithin(real, distFile('')) || real.split(sep).includes('node_modules')) return []
  return [statSync(real).isDirectory() ? real : dirname(real)]
}

/** The projects that hold these folders. One that lies in another is left out, unless the other is broad. */
export function projectsAround(folders: string[]): Project[] {
  const special = [homedir(), tmpdir()].map(realPath)
  const isBroad = (folder: string): boolean => special.some((each) => isWithin(each, folder)) && !isMarked(folder)
  const isMarked = (folder: string): boolean =>
    !special.includes(folder) && folder !== dirname(folder) && (isTop(folder) || hasManifest(folder))
  const roots = new Set(
    folders.map(realPath).map((folder) => {
      const above = upwardsFrom(folder).filter((each) => !isBroad(each))
      return above.find(isRepository) ?? above.findLast(isTop) ?? above.find(hasManifest) ?? folder
    }),
  )
  const all = [...roots].map((root) => ({ root, isBroad: isBroad(root) }))
  return all.filter((one) => !all.some((other) => other !== one && !other.isBroad && isWithin(one.root, other.root)))
}

const hasManifest = (folder: string): boolean => existsSync(join(folder, 'package.json'))
const isRepository = (folder: string): boolean => existsSync(join(folder, '.git'))

/** Whether it is the top of a repository or of a workspace. */
function isTop(folder: string): boolean {
  if (isRepository(folder) || existsSync(join(folder, 'pnpm-workspace.yaml'))) return true
  // Not parsed: a broken manifest above the project must not stop a run.
  return hasManifest(folder) && readFileSync(join(folder, 'package.json'), 'utf8').includes('"workspaces"')
}
