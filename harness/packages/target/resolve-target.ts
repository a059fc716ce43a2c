import { existsSync, realpathSync, statSync } from 'node:fs'
import { createRequire, isBuiltin } from 'node:module'
import { basename, extname, isAbsolute, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { pathWord } from '../../diagnose/fixes/commands.js'
import { NoLinksError } from '../../diagnose/reproduce/file-tree.js'
import { dependenciesFrom, type Installed } from '../../installed/dependencies.js'
import { findPackage, parsePackage } from '../../installed/find-package.js'
import { readManifest } from '../../installed/manifest.js'
import { codeOf, messageOf, UsageError } from '../../model/errors.js'
import type { Target } from '../../model/target.js'
import { visible } from '../../reporters/text/escape.js'
import { cacheFolderWith } from '../registry/cache.js'
import { type InstallOptions, installInCache, type PackageVersion } from '../registry/install.js'
import { notInstalled } from './refusals/not-installed.js'

export interface TargetOptions extends InstallOptions {
  cwd: string
  /** More `name@version`s to install beside the target. */
  companions: string[]
}

const FORMS = 'Give an installed package, name@version, a folder or a .node file.'
const LOCAL = { origin: 'local', resolveFrom: {}, scriptsSkipped: false } as const

export async function resolveTarget(text: string, options: TargetOptions): Promise<Target> {
  const parsed = isAbsolute(text) || text.startsWith('.') ? null : parsePackage(text)
  const path = resolve(options.cwd, text)
  if (parsed?.version) return fromRegistry({ name: parsed.name, version: parsed.version }, parsed.subpath, options)
  if (options.companions.length > 0) {
    throw new UsageError(`--with installs beside a name@version target, and "${text}" is not one. Use npm install.`)
  }
  if (parsed && findPackage(parsed.name, options.cwd)) return fromPackage(parsed.name, parsed.subpath, options.cwd)
  if (existsSync(path)) return statSync(path).isDirectory() ? fromFolder(path) : fromFile(path)
  if (parsed === null || text.endsWith('.node')) throw new UsageError(`There is nothing at ${path}. ${FORMS}`)
  const deeper = findInProject(parsed.name, options.cwd)
  if (deeper) return fromInstalled(deeper, parsed.subpath)
  throw new UsageError(notInstalled(parsed.name, parsed.subpath, options.cwd))
}

/** A package anywhere in a project: one that another depends on, or a workspace. */
export async function fromInstalled({ folder, manifest, parent }: Installed, subpath = ''): Promise<Target> {
  const { name = '' } = manifest
  const found = parent && findPackage(name, parent.folder)
  // Under Plug'n'Play one package has several paths.
  const isIt = found === folder || (found && process.versions.pnp && readManifest(found).version === manifest.version)
  return parent && isIt ? fromPackage(name, subpath, parent.folder) : fromFolder(folder, subpath)
}

async function fromRegistry(wanted: PackageVersion, subpath: string, options: TargetOptions): Promise<Target> {
  const packages = [wanted, ...options.companions.map(parseCompanion)]
  const root = await installInCache(packages, options)
  return {
    ...(await fromPackage(wanted.name, subpath, root)),
    resolveFrom: Object.fromEntries(packages.map(({ name }) => [name, root])),
    origin: 'registry',
    scriptsSkipped: !options.allowScripts,
  }
}

function parseCompanion(text: string): PackageVersion {
  const parsed = parsePackage(text)
  if (!parsed?.version || parsed.subpath) throw new UsageError(`--with takes name@version, not "${text}".`)
  return { name: parsed.name, version: parsed.version }
}

async function fromFolder(path: string, subpath = ''): Promise<Target> {
  const folder = realpathSync(path)
  const declared = parsePackage(readManifest(folder).name ?? '')?.name
  const name = declared ?? `local-${basename(folder).replace(/[^\w.-]/g, '-')}`
  // Seen through a link in node_modules, the folder resolves just as it will once published, `exports` included.
  // The package.json keeps Node from taking a package around the cache for the importer's own.
  try {
    const root = await cacheFolderWith({ 'package.json': '{}', [`node_modules/${name}`]: { link: folder } })
    return await fromPackage(name, subpath, root)
  } catch (error) {
    if (!(error instanceof NoLinksError)) throw error
    return fromUnlinkedFolder(name, subpath, folder)
  }
}

/** Workloads must then find the package by themselves. The pre-flight tells if they load another copy. */
async function fromUnlinkedFolder(name: string, subpath: string, folder: string): Promise<Target> {
  const { version = null, exports } = readManifest(folder) as { version?: string; exports?: unknown }
  const specifier = name + subpath
  // A package with `exports` can import itself by name.
  const entry = await resolveEntry(exports ? specifier : join(folder, subpath || '/'), folder, folder)
  return { ...LOCAL, specifier, name, version, folder, entry }
}

function fromFile(path: string): Target {
  if (extname(path) !== '.node') throw new UsageError(`${path} is not a .node file. ${FORMS}`)
  const specifier = `./${basename(path)}`
  return { ...LOCAL, specifier, name: null, version: null, folder: null, entry: realpathSync(path) }
}

async function fromPackage(name: string, subpath: string, root: string): Promise<Target> {
  const specifier = name + subpath
  if (isBuiltin(specifier)) throw new UsageError(`"${specifier}" is built into Node. ${FORMS}`)
  const folder = findPackage(name, root)
  const version = folder === null ? null : (readManifest(folder).version ?? null)
  const entry = await resolveEntry(specifier, root, folder ?? root)
  return { ...LOCAL, specifier, name, version, folder, entry, resolveFrom: { [name]: root } }
}

/** The file that a specifier stands for, seen from `root`. `folder` is for messages. */
async function resolveEntry(specifier: string, root: string, folder: string): Promise<string> {
  try {
    return createRequire(join(root, 'index.js')).resolve(specifier)
  } catch (error) {
    const entry = codeOf(error) === 'ERR_PACKAGE_PATH_NOT_EXPORTED' ? await resolveImport(specifier, root) : null
    if (entry !== null) return entry
    throw new UsageError(
      `Cannot load ${specifier} from ${folder}: ${messageOf(error).split('\n')[0]}\n` +
        'Build the package first, or name a subpath that it exports.',
    )
  }
}

/** For packages that export only to `import`. Node 20 can resolve that from another folder only in a new process. */
async function resolveImport(specifier: string, cwd: string): Promise<string | null> {
  const script = 'console.log(import.meta.resolve(process.argv[1]))'
  const result = await execa(process.execPath, ['--input-type=module', '-e', script, specifier], { cwd, reject: false })
  return result.failed ? null : fileURLToPath(result.stdout)
}

/** What Node does not find from `cwd`: a workspace, or a deeper dependency. It refuses to choose among versions. */
export function findInProject(name: string, cwd: string): Installed | undefined {
  const copies = [...dependenciesFrom(cwd).values()].filter(({ manifest }) => manifest.name === name)
  const versions = new Map(copies.toReversed().map((copy) => [copy.manifest.version, copy]))
  if (versions.size < 2) return copies[0]
  const lines = [...versions].map(
    ([version, { folder }]) => `  ${version}: npx isomatrix check ${pathWord(folder, cwd)}`,
  )
  throw new UsageError(
    [`The project has ${versions.size} versions of ${name}. Name one:`, ...lines.sort()].map(visible).join('\n'),
  )
}
