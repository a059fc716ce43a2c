// Whether the package of some name in the registry is the one that the project has, and not a stranger's.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { globSync } from 'tinyglobby'
import { upwardsFrom } from '../../host/paths.js'
import { dependenciesFrom } from '../../installed/dependencies.js'
import { findPackage } from '../../installed/find-package.js'
import { isOwnCode } from '../../installed/folders.js'
import { type Manifest, manifestOrEmpty } from '../../installed/manifest.js'
import { UsageError } from '../../model/errors.js'
import { findOwnPackage, specIn } from '../target/project.js'
import { installInCache } from './install.js'
import { type PublishedVersion, publishedVersions } from './npm.js'
import { otherSpecsOf } from './overrides.js'
import { readNpmSettings } from './settings.js'

const LOCKFILES = ['node_modules/.package-lock.json', 'package-lock.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock']
/** What decides which code a package runs. Registries and package managers add or reorder other fields. */
const TELLING_FIELDS = ['name', 'version', 'main', 'exports', 'scripts', 'dependencies', 'optionalDependencies']
/** What an install rewrites, renames or builds anew. */
const CHANGED_BY_INSTALL = [
  'package.json',
  '**/.{git,npm}ignore',
  '**/node_modules/**',
  'build/{Release,Debug}/**',
  'build/{Makefile,config.gypi,*.mk,*.Makefile}',
]

/**
 * The published versions of a package that the project may have. Before any code from the registry can run, it refuses
 * a name that stands for something else in the project. Where the project's files show that, no registry is asked.
 */
export async function versionsOfOwnCopy(name: string, cwd: string, signal?: AbortSignal): Promise<PublishedVersion[]> {
  const refusal = (why: string) =>
    new UsageError(
      `No other version of ${name} was tried: ${why}. The registry's ${name} may be a stranger's. If you trust it, check it as ${name}@VERSION.`,
    )
  const tree = [...dependenciesFrom(cwd).values()]
  const folder = findPackage(name, cwd) ?? tree.find(({ manifest }) => manifest.name === name)?.folder
  const parent = tree.find((one) => one.folder === folder)?.parent?.manifest
  const askers = [...upwardsFrom(cwd).map(manifestOrEmpty), parent ?? {}]
  const spec = askers.map((manifest) => specIn(manifest, name)).find((one) => one !== undefined)
  const copy = folder ?? findOwnPackage(name, cwd)
  for (const one of [spec, ...(await otherSpecsOf(name, folder, cwd))]) {
    const why = whyNotPublished(name, copy, one)
    if (why !== null) throw refusal(why)
  }
  const { bundleDependencies, bundledDependencies = bundleDependencies } = Object(parent)
  if (bundledDependencies === true || [bundledDependencies].flat().includes(name))
    throw refusal('it came bundled in another package')

  const settings = await readNpmSettings([name], cwd, signal)
  const published = await publishedVersions(name, settings, signal)
  if (folder === undefined) return published
  const installed = manifestOrEmpty(folder).version
  const twin = published.find(({ version }) => version === installed)
  if (twin === undefined) throw refusal(`the registry does not have the installed version, ${installed}`)
  if (twin.integrity !== null && isLocked(twin.integrity, cwd)) return published
  const root = await installInCache([{ name, version: twin.version }], { allowScripts: false, cwd, signal })
  const file = firstDifference(join(root, 'node_modules', name), folder)
  if (file !== undefined) throw refusal(`the registry's ${installed} is not the installed one (${file} differs)`)
  return published
}

/** What the project's files say against a package's coming from a registry under this name. */
export function whyNotPublished(name: string, folder: string | undefined, spec = ''): string | null {
  const wanted = spec.replace(`npm:${name}@`, '')
  // A range or a tag has none of these. Only the start of a spec is shown, since an address may hold a credential.
  if (/[:/]|^\./.test(wanted) && !/^(catalog:|patch:|npm:[\d^~<>=*][^@]*$)/.test(wanted)) {
    return `the project gets it through ${/^[a-z+]+:/.exec(wanted)?.[0].replace(/.+/, '"$&"') ?? 'git or a folder'}`
  }
  if (folder === undefined) return null
  if (isOwnCode(folder)) return "it is the project's own code"
  const { name: published = name, private: isPrivate } = manifestOrEmpty(folder) as Manifest & { private?: boolean }
  if (published !== name) return `it is an alias of ${published}`
  return isPrivate === true ? 'its package.json says that it is private' : null
}

/** Whether the project's package manager has recorded this very tarball. */
function isLocked(integrity: string, cwd: string): boolean {
  const files = upwardsFrom(cwd).flatMap((folder) => LOCKFILES.map((file) => join(folder, file)))
  return files.some((file) => existsSync(file) && readFileSync(file, 'utf8').includes(integrity))
}

/** A published file that the installed copy lacks, or has with other contents. */
function firstDifference(published: string, installed: string): string | undefined {
  const [theirs, ours] = [published, installed].map((folder) => {
    const manifest = manifestOrEmpty(folder) as Record<string, unknown>
    return TELLING_FIELDS.map((field) => manifest[field] ?? {})
  })
  if (!isDeepStrictEqual(theirs, ours)) return 'package.json'
  const filesIn = (cwd: string) => globSync('**', { cwd, dot: true, ignore: CHANGED_BY_INSTALL }).sort()
  const files = filesIn(published)
  // An empty package would match anything.
  if (files.length === 0) return filesIn(installed)[0]
  return files.find((file) => {
    const own = join(installed, file)
    return !existsSync(own) || !readFileSync(own).equals(readFileSync(join(published, file)))
  })
}
