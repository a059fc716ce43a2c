// Which package manager installs a project.
import { existsSync, readFileSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { readJsonFile } from '../host/json-file.js'
import { orElse } from '../host/or-else.js'
import { upwardsFrom } from '../host/paths.js'
import { manifestOrEmpty } from './manifest.js'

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

export const managerOf = (cwd: string): PackageManager => packageManagersOf(cwd)[0] ?? 'npm'

export const programOf = (manager: PackageManager): string => manager.replace('-classic', '')

/** The major version of pnpm that the project asks for. Null if it names none, or allows several. */
export function pnpmMajorOf(cwd: string): number | null {
  const root = installRootOf(cwd)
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

/** The folder that the package manager installs from: a workspace's root, or else the project's own. */
export function installRootOf(cwd: string): string | undefined {
  return upwardsFrom(cwd).find((folder) => managersIn(folder).length > 0)
}

/** npm's record of what it has really installed. */
export const NPM_RECORD = 'node_modules/.package-lock.json'

/** Where one of npm's lockfiles in `root` says that the package in `folder` came from. */
export function sourceInLockfile(lockfile: string, root: string, folder: string): string | null {
  const { packages } = orElse({}, () => Object(readJsonFile(join(root, lockfile))))
  const resolved = packages?.[relative(root, folder).replaceAll(sep, '/')]?.resolved
  return typeof resolved === 'string' ? resolved : null
}
