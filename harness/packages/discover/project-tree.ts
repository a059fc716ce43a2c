// Every package of a project, under any package manager.
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { globSync } from 'tinyglobby'
import { addProjects, addWithDependencies, type Installed } from '../../installed/dependencies.js'
import { folderHolding } from '../../installed/folders.js'
import { readManifest } from '../../installed/manifest.js'
import { NPM_RECORD } from '../../installed/package-manager.js'
import { UsageError } from '../../model/errors.js'
import { someOf } from '../../model/quantities.js'
import { nodeModulesLayout, realFolder, type ScanLayout } from './layout.js'
import { pnpLayout } from './pnp.js'

export interface ProjectTree {
  /** The real path of the folder with the project's package.json. */
  root: string
  /** By folder, the nearest to the project first. */
  packages: Map<string, Installed>
  layout: ScanLayout
  isPnp: boolean
  /** What could not be read, and so may hide an addon. Using `layout` may add to it. */
  gaps: Set<string>
}

/** The project that holds `folder`, with its workspaces. From inside one workspace, only that one is the project. */
export function readProjectTree(folder: string): ProjectTree {
  const root = rootOf(folder)
  const own = [root, ...workspacesOf(root)]
  const gaps = new Set<string>()
  const onUnreadable = (message: string) => void gaps.add(message)
  const pnpRoot = existsSync(join(root, NPM_RECORD)) ? undefined : folderHolding('.pnp.cjs', root)
  const layout = pnpRoot ? pnpLayout(pnpRoot, onUnreadable) : nodeModulesLayout(onUnreadable)
  realFolder(join(root, 'node_modules'), (message) => {
    throw new UsageError(`${message} Remove it, and install the project's dependencies again.`)
  })

  const declared = own.flatMap((from) => {
    const { dependencies, devDependencies, optionalDependencies } = readManifest(from)
    return Object.keys({ ...dependencies, ...devDependencies }).flatMap((name) =>
      Object.hasOwn(optionalDependencies ?? {}, name) ? [] : { name, isThere: layout.find(name, from) !== null },
    )
  })
  const missing = [...new Set(declared.flatMap(({ name, isThere }) => (isThere ? [] : name)))]
  if (missing.length > 0 && !declared.some(({ isThere }) => isThere) && layout.topNames(root).length === 0) {
    throw new UsageError(`${root} has no packages in node_modules. Install the project's dependencies, and scan again.`)
  }
  if (missing.length > 0) gaps.add(`The project depends on packages that are not installed: ${someOf(missing, 5)}.`)

  const packages = new Map<string, Installed>()
  addProjects(packages, own, layout)
  // A program can also load what nothing declares. The loop goes on to the packages that it adds.
  for (const holder of packages.values())
    for (const name of layout.topNames(holder.folder))
      addWithDependencies(packages, layout.find(name, holder.folder), holder, layout)
  return { root, packages, layout, isPnp: pnpRoot !== undefined, gaps }
}

function rootOf(folder: string): string {
  const path = resolve(folder)
  if (!existsSync(path) || !statSync(path).isDirectory())
    throw new UsageError(`${path} is not a folder. Give scan a project's folder. For one package, use check.`)
  const real = realpathSync(path)
  const root = existsSync(join(real, 'node_modules')) ? real : folderHolding('package.json', real)
  if (root !== undefined) return root
  throw new UsageError(`There is no package.json or node_modules in ${path}. Give scan a project's folder.`)
}

function workspacesOf(root: string): string[] {
  const { workspaces } = readManifest(root)
  const listed: unknown = Array.isArray(workspaces) ? workspaces : Object(workspaces).packages
  const patterns = [...(Array.isArray(listed) ? listed.map(String) : []), ...pnpmPatterns(root)]
  const manifests = patterns.map((pattern) => `${pattern.replace(/\/$/, '')}/package.json`)
  return globSync(manifests, { cwd: root, absolute: true, ignore: '**/node_modules/**' })
    .map((file) => realpathSync(dirname(file)))
    .sort()
}

/** The items of `packages`, whether they stand one on a line or in brackets. */
function pnpmPatterns(root: string): string[] {
  const file = join(root, 'pnpm-workspace.yaml')
  if (!existsSync(file)) return []
  const text = readFileSync(file, 'utf8').replace(/(^|\s)#.*/g, '$1')
  const value = /^\W?packages\W?:(.*(?:\r?\n(?![\w"']).*)*)/m.exec(text)?.[1] ?? ''
  return [...value.matchAll(/'([^']*)'|"([^"]*)"|([^\s,[\]'"-][^\s,\]]*)/g)].map(
    (item) => item[1] ?? item[2] ?? item[3] ?? '',
  )
}
