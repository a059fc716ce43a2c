// Facts about the user's project: its own packages, and what it depends on.
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { globSync } from 'tinyglobby'
import { upwardsFrom } from '../../host/paths.js'
import { type Manifest, manifestOrEmpty } from '../../installed/manifest.js'

/** The folder of the project's own package of this name: one that holds `cwd`, or one in its workspace. */
export function findOwnPackage(name: string, cwd: string): string | undefined {
  const above = upwardsFrom(cwd)
  const members = above
    .filter((folder) => manifestOrEmpty(folder).workspaces || existsSync(join(folder, 'pnpm-workspace.yaml')))
    .flatMap((root) => globSync('**/package.json', { cwd: root, absolute: true, ignore: '**/node_modules/**' }))
    .map((file) => dirname(file))
  return [...above, ...members].find((folder) => manifestOrEmpty(folder).name === name)
}

/** Whether a package.json at or above `cwd` lists the package. */
export function isDeclared(name: string, cwd: string): boolean {
  return upwardsFrom(cwd).some((folder) => specIn(manifestOrEmpty(folder), name) !== undefined)
}

/** The range, address or alias by which a package.json asks for the package. */
export function specIn(
  { dependencies, devDependencies, optionalDependencies }: Manifest,
  name: string,
): string | undefined {
  const listed = { ...dependencies, ...devDependencies, ...optionalDependencies }
  return Object.hasOwn(listed, name) ? String(listed[name]) : undefined
}
