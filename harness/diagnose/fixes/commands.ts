// The commands that repair an install, for the package manager of the project that holds a package.
import { existsSync, readFileSync } from 'node:fs'
import { isAbsolute, join, relative, sep } from 'node:path'
import { isOwnCode } from '../../installed/folders.js'
import { manifestOrEmpty } from '../../installed/manifest.js'
import { installRootOf, managerOf, type PackageManager, programOf } from '../../installed/package-manager.js'
import { shellWord } from '../../reporters/text/shell.js'

interface Commands {
  /** Runs one package's install scripts, even where the package manager blocks scripts. */
  rebuild(name: string): string
  /** Installs what is missing, optional dependencies included. */
  complete: string
  /** Fetches every package again, into an empty node_modules. */
  afresh: string
  add: string
  /** Makes the project ask for exactly one version. */
  pin: string
}

export const MANAGER_COMMANDS: Record<PackageManager, Commands> = {
  npm: {
    rebuild: (name) => `npm rebuild ${name} --ignore-scripts=false --dangerously-allow-all-scripts`,
    complete: 'npm install --include=optional',
    afresh: 'npm install --include=optional',
    add: 'npm install',
    pin: 'npm install --save-exact',
  },
  pnpm: {
    rebuild: (name) => `pnpm rebuild ${name} --config.ignore-scripts=false --config.dangerously-allow-all-builds=true`,
    complete: 'pnpm install --force --config.optional=true',
    afresh: 'pnpm install --force',
    add: 'pnpm add',
    pin: 'pnpm add --save-exact',
  },
  yarn: {
    rebuild: (name) => `YARN_ENABLE_SCRIPTS=true yarn rebuild ${name}`,
    complete: 'yarn install',
    afresh: 'yarn install',
    add: 'yarn add',
    pin: 'yarn add --exact',
  },
  'yarn-classic': {
    rebuild: () => 'yarn install --force',
    complete: 'yarn install --force',
    afresh: 'yarn install --force',
    add: 'yarn add',
    pin: 'yarn upgrade --exact',
  },
  bun: {
    rebuild: (name) => `bun pm trust ${name}`,
    complete: 'bun install --force',
    afresh: 'bun install --force',
    add: 'bun add',
    pin: 'bun add --exact',
  },
}

/** A path for a command, which cannot be taken for a package's name. */
export function pathWord(folder: string, cwd: string): string {
  const path = relative(cwd, folder)
  return shellWord(path === '' ? '.' : path.startsWith('..') || isAbsolute(path) ? path : `.${sep}${path}`)
}

const removal = (...paths: string[]): string =>
  process.platform === 'win32' ? `Remove-Item -Recurse -Force ${paths.join(', ')}` : `rm -rf ${paths.join(' ')}`

/** The commands for the package in `folder`, as they are typed in `cwd`. */
export function commandsFor(folder: string, cwd: string) {
  const holder = folder.split(`${sep}node_modules${sep}`)[0] as string
  const root = installRootOf(holder) ?? holder
  const manager = managerOf(holder)
  const { rebuild, complete, afresh, add } = MANAGER_COMMANDS[manager]
  const inRoot = (command: string): string => (root === cwd ? command : `cd ${pathWord(root, cwd)} && ${command}`)
  const name = shellWord(manifestOrEmpty(folder).name ?? '.')
  const lockfile = join(root, 'package-lock.json')
  return {
    manager,
    /** Null for the user's own package, if nothing shows how it is built. */
    build: (variables = ''): string | null =>
      isOwnCode(folder) ? ownBuild(folder, cwd, manager) : inRoot(variables + rebuild(name)),
    complete: inRoot(complete),
    afresh: inRoot(`${removal('node_modules')} && ${afresh}`),
    relock: inRoot(`${removal('node_modules', 'package-lock.json')} && ${afresh}`),
    add: (spec: string, flag = ''): string => `${add} ${flag}${shellWord(spec)}`,
    /** npm leaves other platforms' packages out of a lockfile that it writes from an existing node_modules. */
    lockLacks: (wanted: string): boolean =>
      manager === 'npm' && existsSync(lockfile) && !readFileSync(lockfile, 'utf8').includes(`node_modules/${wanted}"`),
  }
}

function ownBuild(folder: string, cwd: string, manager: PackageManager): string | null {
  const { scripts = {} } = manifestOrEmpty(folder)
  const inFolder = (command: string): string => (folder === cwd ? command : `cd ${pathWord(folder, cwd)} && ${command}`)
  const run = (script: string): string =>
    manager === 'npm' && folder !== cwd
      ? `npm run ${script} --prefix ${pathWord(folder, cwd)}`
      : inFolder(`${programOf(manager)} run ${script}`)
  if (scripts.install) return run('install')
  if (existsSync(join(folder, 'binding.gyp'))) return inFolder('npx node-gyp rebuild')
  return scripts.build ? run('build') : null
}
