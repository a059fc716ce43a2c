// Runs npm with the project's settings, in a folder outside the project.
import { existsSync, readFileSync } from 'node:fs'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'
import { folderHolding } from '../diagnose/installed/folders.js'
import { HarnessError, UsageError } from '../model/errors.js'

export interface NpmSettings {
  /** The project's root, which relative paths in its settings start from. */
  root: string
  /** The text of the project's `.npmrc`. It may hold credentials. */
  npmrc: string
  globalFile: string
  /** Differs between two projects that could get different packages for one name. It may hold credentials. */
  registries: unknown
}

/** npm's codes for a name, version or tag that cannot be had, as against a broken network or disk. */
const BAD_REQUEST = /\b(?:E404|ETARGET|ENOVERSIONS|EINVALIDTAGNAME|EINVALIDPACKAGENAME|EBADPLATFORM|ERESOLVE)\b/
const NOT_ALLOWED = /\b(?:E401|E403|ENEEDAUTH)\b/
/** These override any of the user's settings that would keep npm from installing everything into the folder. */
const INSTALL_FLAGS = ['--global=false', '--dry-run=false', '--package-lock-only=false', '--include=optional']

export async function readNpmSettings(cwd: string, what: string, signal?: AbortSignal): Promise<NpmSettings> {
  const root = await npm(['prefix'], cwd, what, signal)
  const config = JSON.parse(await npm(['config', 'list', '--json'], root, what, signal))
  // npm does not know a pnpm workspace, whose members share the file at its root. Later lines win.
  const folders = new Set([folderHolding('pnpm-workspace.yaml', root) ?? root, root])
  const npmrc = [...folders].map((folder) => textOf(join(folder, '.npmrc'))).join('\n')

  // `npm config list` leaves out an address that holds a secret, so read the registry lines from the files as well.
  const written =
    [textOf(config.globalconfig), textOf(config.userconfig), npmrc].join('\n').match(/^.*registry\s*=.*$/gm) ?? []
  const variables = Object.entries(process.env).filter(
    ([name]) => /^npm_config_(.*:)?registry$/i.test(name) || written.some((line) => line.includes(`\${${name}`)),
  )
  const listed = Object.entries(config).filter(([key]) => /(^|:)registry$/.test(key))
  return { root, npmrc, globalFile: config.globalconfig, registries: [listed.sort(), written, variables.sort()] }
}

export async function npmInstall(
  folder: string,
  specs: string[],
  settings: NpmSettings,
  { allowScripts, signal }: { allowScripts: boolean; signal?: AbortSignal },
): Promise<void> {
  const flags = [
    // `--prefix` moves the place where npm looks for both the project's settings and the machine's.
    ...['--prefix', folder, '--globalconfig', settings.globalFile],
    ...[...INSTALL_FLAGS, '--no-audit', '--no-fund', '--save-exact', `--ignore-scripts=${!allowScripts}`],
    // Without this, npm 12 skips every script and still succeeds. Older versions ignore it.
    ...(allowScripts ? ['--dangerously-allow-all-scripts=true'] : []),
  ]
  const npmrc = join(folder, '.npmrc')
  await writeFile(join(folder, 'package.json'), '{ "private": true }\n')
  await writeFile(npmrc, settings.npmrc, { mode: 0o600 })
  try {
    await npm(['install', ...flags, '--', ...specs], settings.root, specs.join(' '), signal)
  } finally {
    await rm(npmrc, { force: true })
  }
}

/** Every version of a package in the project's registry. */
export async function publishedVersions(name: string, cwd: string, signal?: AbortSignal): Promise<string[]> {
  const settings = await readNpmSettings(cwd, name, signal)
  // As for an install, npm gets the settings from a folder of its own, so that those of a pnpm workspace apply too.
  const folder = await mkdtemp(join(tmpdir(), 'isomatrix-npm-'))
  try {
    await writeFile(join(folder, '.npmrc'), settings.npmrc, { mode: 0o600 })
    const flags = ['--prefix', folder, '--globalconfig', settings.globalFile, '--json']
    const listed = await npm(['view', ...flags, '--', name, 'versions'], settings.root, name, signal)
    // npm may print a single version as a string.
    return [JSON.parse(listed)].flat(2)
  } finally {
    await rm(folder, { recursive: true, force: true })
  }
}

async function npm(words: string[], cwd: string, what: string, signal?: AbortSignal): Promise<string> {
  const result = await execa('npm', words, { cwd, stdin: 'ignore', reject: false, cancelSignal: signal })
  signal?.throwIfAborted()
  if (!result.failed) return result.stdout
  if (result.code === 'ENOENT') {
    throw new HarnessError(`Installing ${what} needs npm on PATH. Or install it yourself, and check it by name.`)
  }
  const reason = result.stderr.split('\n').slice(-20).join('\n')
  if (BAD_REQUEST.test(result.stderr)) {
    throw new UsageError(`npm cannot install ${what}. Check the name and the version.\n${reason}`)
  }
  if (NOT_ALLOWED.test(result.stderr)) {
    throw new UsageError(`The registry refused to give out ${what}. Check the credentials in .npmrc.\n${reason}`)
  }
  throw new HarnessError(`npm failed to install ${what}:\n${reason}`)
}

function textOf(file: string): string {
  return existsSync(file) ? readFileSync(file, 'utf8') : ''
}
