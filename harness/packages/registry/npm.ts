// Runs npm with the project's settings, in a folder outside the project.
import { rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { distFile } from '../../host/paths.js'
import { HarnessError, UsageError } from '../../model/errors.js'
import { createMask } from '../../record/secrets/mask.js'
import { visible } from '../../reporters/text/escape.js'
import { createArea, removeArea } from '../../trial/area.js'
import type { Values } from './sources.js'

export interface NpmSettings {
  /** The project's root, which relative paths in its settings start from. */
  root: string
  /** What npm gets in place of the project's `.npmrc`. It may hold credentials. */
  npmrc: Values
  globalFile: string
  /** Differs between two projects that could get different packages for one name. */
  registries: unknown
  /** Why some scopes have `UNREACHABLE` for their registry. */
  doubts: string[]
}

export interface PublishedVersion {
  version: string
  isDeprecated: boolean
  /** The hash of its tarball, as lockfiles have it. */
  integrity: string | null
}

/** No address at all, so npm fails at once for a scope that has it, and asks no network. */
export const UNREACHABLE = 'registry-in-doubt'

/** npm's codes for a name, version or tag that cannot be had, as against a broken network or disk. */
const BAD_REQUEST = /\b(?:E404|ETARGET|ENOVERSIONS|EINVALIDTAGNAME|EINVALIDPACKAGENAME|EBADPLATFORM|ERESOLVE)\b/
const NOT_ALLOWED = /\b(?:E401|E403|ENEEDAUTH)\b/
/** These override any of the user's settings that would keep npm from installing everything into the folder. */
const INSTALL_FLAGS = ['--global=false', '--dry-run=false', '--package-lock-only=false', '--include=optional']

/** The output of a command that only reads settings. */
export async function askNpm(words: string[], cwd: string, what: string, signal?: AbortSignal): Promise<string> {
  // Without `--force`, npm does nothing in a project whose `devEngines` names another package manager.
  const flags = ['--force', '--no-update-notifier']
  const result = await execa('npm', [...words, ...flags], { cwd, stdin: 'ignore', reject: false, cancelSignal: signal })
  signal?.throwIfAborted()
  if (result.code === 'ENOENT') {
    throw new HarnessError(`Installing ${what} needs npm on PATH. Or install it yourself, and check it by name.`)
  }
  if (result.failed) throw failure(what, result.stderr, [])
  return result.stdout
}

/** Installs into an empty folder, which is removed if this process ends first. */
export async function npmInstall(
  folder: string,
  specs: string[],
  settings: NpmSettings,
  { allowScripts, signal }: { allowScripts: boolean; signal?: AbortSignal },
): Promise<void> {
  const flags = [
    ...[...INSTALL_FLAGS, '--no-audit', '--no-fund', '--save-exact', `--ignore-scripts=${!allowScripts}`],
    // Without this, npm 12 skips every script and still succeeds. Older versions ignore it.
    ...(allowScripts ? ['--dangerously-allow-all-scripts=true'] : []),
  ]
  await writeFile(join(folder, 'package.json'), '{ "private": true }\n')
  await npmIn(folder, ['install', ...flags, '--', ...specs], settings, specs.join(' '), signal)
}

/** Every version of a package in the project's registry. */
export async function publishedVersions(
  name: string,
  settings: NpmSettings,
  signal?: AbortSignal,
): Promise<PublishedVersion[]> {
  const folder = createArea()
  // npm prints a single answer without a list around it.
  const view = async (...words: string[]) =>
    [JSON.parse(await npmIn(folder, ['view', '--json', '--', ...words], settings, name, signal))].flat(2)
  try {
    const versions: string[] = await view(name, 'versions')
    // No shorter range holds every prerelease.
    const range = [
      '>=0.0.0',
      ...new Set(versions.flatMap((one) => /^[\d.]+(?=-)/.exec(one)?.map((core) => `>=${core}-0 <${core}`) ?? [])),
    ]
    const described = await view(`${name}@${range.join(' || ')}`, 'name', 'version', 'deprecated', 'dist.integrity')
    return described.map((one) => ({
      version: one.version,
      isDeprecated: Boolean(one.deprecated),
      integrity: one['dist.integrity'] || null,
    }))
  } finally {
    removeArea(folder)
  }
}

async function npmIn(
  folder: string,
  [command = '', ...words]: string[],
  settings: NpmSettings,
  what: string,
  signal?: AbortSignal,
): Promise<string> {
  signal?.throwIfAborted()
  const { text, variables } = withoutValues(settings.npmrc)
  const npmrc = join(folder, '.npmrc')
  await writeFile(npmrc, text)
  // These variables would outrank the file, and have had their say in it.
  const inherited = Object.entries(process.env).filter(([name]) => !/^npm_config_(.*:)?registry$/i.test(name))
  // `--prefix` moves the place where npm looks for both the project's settings and the machine's.
  const flags = ['--prefix', folder, '--globalconfig', settings.globalFile, '--no-update-notifier']
  const guard = execa(process.execPath, [distFile('npm-guard.js'), folder, command, ...flags, ...words], {
    cwd: settings.root,
    env: { ...Object.fromEntries(inherited), ...variables },
    extendEnv: false,
    // In a group of its own, it outlives a signal to ours.
    detached: true,
    reject: false,
  })
  const stop = () => void guard.stdin.end()
  signal?.addEventListener('abort', stop)
  if (signal?.aborted) stop()
  const result = await guard
  signal?.removeEventListener('abort', stop)
  await rm(npmrc, { force: true })
  signal?.throwIfAborted()
  // An install script that fails may print its environment.
  if (result.failed)
    throw failure(what, createMask({ config: { env: settings.npmrc } }).output(result.stderr), settings.doubts)
  return result.stdout
}

/** An `.npmrc` that names a variable for each text in it, so that no credential is ever on disk. */
function withoutValues(values: Values): { text: string; variables: Record<string, string> } {
  const variables: Record<string, string> = {}
  const line = (key: string, value: unknown): string => {
    if (typeof value !== 'string' || value === '') return `${key}=${value}\n`
    const name = `ISOMATRIX_NPM_SETTING_${Object.keys(variables).length}`
    variables[name] = value
    return `${key}=\${${name}}\n`
  }
  const lines = Object.entries(values).flatMap(([key, value]) => {
    if (Array.isArray(value)) return value.map((item) => line(`${key}[]`, item))
    return typeof value === 'object' && value !== null ? [] : line(key, value)
  })
  return { text: lines.join(''), variables }
}

function failure(what: string, stderr: string, doubts: string[]): Error {
  const said = stderr
    .split('\n')
    .slice(-20)
    .map((line) => `  │ ${visible(line)}`)
  const reason = [...said, ...doubts].join('\n')
  if (BAD_REQUEST.test(stderr))
    return new UsageError(`npm cannot install ${what}. Check the name and the version.\n${reason}`)
  if (NOT_ALLOWED.test(stderr)) {
    return new UsageError(`The registry refused to give out ${what}. Check your credentials for it.\n${reason}`)
  }
  return new (doubts.length > 0 ? UsageError : HarnessError)(`npm failed to install ${what}:\n${reason}`)
}
