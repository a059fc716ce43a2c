// Facts about the user's project: its package manager and its own packages.
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { globSync } from 'tinyglobby'
import { upwardsFrom } from '../../installed/folders.js'
import { type Manifest, manifestOrEmpty } from '../../installed/manifest.js'

export type PackageManager = 'npm' | 'pnpm' | 'yarn' | 'yarn-classic' | 'bun'

/** Files that show who installs a project. */
const MARKERS: [string, PackageManager][] = [
  ['pnpm-lock.yaml', 'pnpm'],
  ['pnpm-workspace.yaml', 'pnpm'],
  ['node_modules/.yarn-integrity', 'yarn-classic'],
  ['package-lock.json', 'npm'],
  ['npm-shrinkwrap.json', 'npm'],
  ['yarn.lock', 'yarn'],
  ['bun.lock', 'bun'],
  ['bun.lockb', 'bun'],
]

/** Who installs the project that holds `cwd`, the likeliest first. It is empty if nothing shows that. */
export function packageManagersOf(cwd: string): PackageManager[] {
  return (
    upwardsFrom(cwd)
      .map(managersIn)
      .find((found) => found.length > 0) ?? []
  )
}

/** The major version of pnpm that the project asks for. Null if it names none, or allows several. */
export function pnpmMajorOf(cwd: string): number | null {
  const root = upwardsFrom(cwd).find((folder) => managersIn(folder).length > 0)
  const major = root && /^pnpm@[\^~]?(\d+)[^|\s]*$/.exec(declaredManager(root))?.[1]
  return major ? Number(major) : null
}

/** As `name@version`. */
function declaredManager(folder: string): string {
  const { packageManager, devEngines } = manifestOrEmpty(folder) as {
    packageManager?: string
    devEngines?: { packageManager?: { name?: string; version?: string } }
  }
  return packageManager ?? `${devEngines?.packageManager?.name}@${devEngines?.packageManager?.version}`
}

function managersIn(folder: string): PackageManager[] {
  const [, name, major] = /^(npm|pnpm|yarn|bun)@\D*(\d*)/.exec(declaredManager(folder)) ?? []
  if (name !== undefined) return [name === 'yarn' && major === '1' ? 'yarn-classic' : (name as PackageManager)]
  const found = MARKERS.filter(([file]) => existsSync(join(folder, file))).map(([, manager]) => manager)
  const isClassic = () =>
    found.includes('yarn-classic') || readFileSync(join(folder, 'yarn.lock'), 'utf8').includes('# yarn lockfile v1')
  return [...new Set(found.map((manager) => (manager === 'yarn' && isClassic() ? 'yarn-classic' : manager)))]
}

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
