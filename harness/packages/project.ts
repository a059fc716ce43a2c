// Facts about the user's project: its package manager and its own packages.
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { globSync } from 'tinyglobby'
import { upwardsFrom } from '../diagnose/installed/folders.js'
import { type Manifest, readManifest } from '../diagnose/installed/manifest.js'

export type PackageManager = 'npm' | 'pnpm' | 'yarn' | 'yarn-classic'

/** Files that show who installed a project. The first that exists decides. */
const MARKERS: [string, PackageManager][] = [
  ['pnpm-lock.yaml', 'pnpm'],
  ['node_modules/.yarn-integrity', 'yarn-classic'],
  ['package-lock.json', 'npm'],
  ['yarn.lock', 'yarn'],
]

export function packageManagerOf(cwd: string): PackageManager {
  const found = upwardsFrom(cwd).flatMap((folder) => MARKERS.filter(([file]) => existsSync(join(folder, file))))
  return found[0]?.[1] ?? 'npm'
}

/** The folder of the project's own package of this name: one that holds `cwd`, or one in its workspace. */
export function findOwnPackage(name: string, cwd: string): string | undefined {
  const above = upwardsFrom(cwd)
  const members = above
    .filter((folder) => manifestOrNothing(folder).workspaces || existsSync(join(folder, 'pnpm-workspace.yaml')))
    .flatMap((root) => globSync('**/package.json', { cwd: root, absolute: true, ignore: '**/node_modules/**' }))
    .map((file) => dirname(file))
  return [...above, ...members].find((folder) => manifestOrNothing(folder).name === name)
}

/** Whether a package.json at or above `cwd` lists the package. */
export function isDeclared(name: string, cwd: string): boolean {
  return upwardsFrom(cwd)
    .map(manifestOrNothing)
    .some((listed) =>
      Object.hasOwn({ ...listed.dependencies, ...listed.devDependencies, ...listed.optionalDependencies }, name),
    )
}

/** A broken package.json that the user did not ask about, such as a test's fixture, must not stop a search. */
function manifestOrNothing(folder: string): Manifest {
  try {
    return readManifest(folder)
  } catch {
    return {}
  }
}
