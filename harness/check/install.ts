import { existsSync } from 'node:fs'
import { readFile, realpath, rm, symlink, writeFile } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { execa } from 'execa'
import { codeOf, HarnessError, UsageError } from '../model/errors.js'
import { cachePath, newCacheFolder, shortHash } from './cache.js'

export interface PackageVersion {
  name: string
  /** An exact version, a range or a tag. */
  version: string
}

export interface InstallOptions {
  allowScripts: boolean
  signal?: AbortSignal
  /** Told when npm has to run, which can take minutes. */
  onInstall?: (specs: string[]) => void
}

const EXACT_VERSION = /^\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/
/** npm's codes for a name, version or tag that cannot be had, as against a broken network or disk. */
const BAD_REQUEST = /\b(?:E404|ETARGET|ENOVERSIONS|EINVALIDTAGNAME|EINVALIDPACKAGENAME|EBADPLATFORM|ERESOLVE)\b/

const specOf = ({ name, version }: PackageVersion): string => `${name}@${version}`

/** Installs the packages together in the cache, unless they are there. Returns the folder that holds `node_modules`. */
export async function installInCache(packages: PackageVersion[], options: InstallOptions): Promise<string> {
  const cache = cachePath('packages')
  const entryOf = (exact: PackageVersion[]) => join(cache, entryName(exact, options.allowScripts))
  if (packages.every(({ version }) => EXACT_VERSION.test(version)) && existsSync(entryOf(packages))) {
    return realpath(entryOf(packages))
  }

  const folder = await newCacheFolder(cache, packages[0]?.name.replace('/', '+'))
  try {
    await npmInstall(folder, packages.map(specOf), options)
    const entry = entryOf(await Promise.all(packages.map(({ name }) => installedVersion(folder, name))))
    if (!existsSync(entry)) await publish(folder, entry)
    const published = await realpath(entry)
    if (published !== folder) await rm(folder, { recursive: true, force: true })
    return published
  } catch (error) {
    await rm(folder, { recursive: true, force: true })
    throw error
  }
}

/** Everything that changes what npm leaves on disk is in the name: scripts compile for one platform and one ABI. */
function entryName(packages: PackageVersion[], allowScripts: boolean): string {
  const specs = packages.map(specOf)
  const key = [specs, allowScripts, process.platform, process.arch, process.versions.modules]
  return `${specs[0]?.replaceAll('/', '+')}-${shortHash(key)}`
}

/**
 * An entry is a link made last, so a half-finished install is never used and two runs can race. The folder itself
 * stays where it was built, because install scripts may record its path.
 */
async function publish(folder: string, entry: string): Promise<void> {
  if (!existsSync(entry)) await rm(entry, { force: true }) // A link whose folder was deleted.
  try {
    await symlink(basename(folder), entry, 'junction')
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error
  }
}

async function npmInstall(folder: string, specs: string[], options: InstallOptions): Promise<void> {
  options.onInstall?.(specs)
  await writeFile(join(folder, 'package.json'), '{ "private": true }\n')
  const flags = ['--prefix', folder, '--no-audit', '--no-fund', '--save-exact', '--include=optional']
  const result = await execa(
    'npm',
    ['install', ...flags, `--ignore-scripts=${!options.allowScripts}`, '--', ...specs],
    {
      cwd: folder,
      stdin: 'ignore',
      reject: false,
      cancelSignal: options.signal,
    },
  )
  options.signal?.throwIfAborted()
  if (!result.failed) return

  const what = specs.join(' ')
  if (result.code === 'ENOENT') {
    throw new HarnessError(`Installing ${what} needs npm on PATH. Or install it yourself, and check it by name.`)
  }
  const reason = result.stderr.split('\n').slice(-20).join('\n')
  if (BAD_REQUEST.test(result.stderr)) {
    throw new UsageError(`npm cannot install ${what}. Check the name and the version.\n${reason}`)
  }
  throw new HarnessError(`npm failed to install ${what}:\n${reason}`)
}

async function installedVersion(folder: string, name: string): Promise<PackageVersion> {
  const manifest = JSON.parse(await readFile(join(folder, 'node_modules', name, 'package.json'), 'utf8'))
  return { name, version: manifest.version }
}
