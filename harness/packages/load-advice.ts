// What to tell a user whose target is not there, has no binary, or does not load.
import { existsSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { folderHolding } from '../diagnose/installed/folders.js'
import { readManifest } from '../diagnose/installed/manifest.js'
import { LOAD, type Target } from '../diagnose/target.js'
import type { Cell } from '../model/cell.js'
import type { TrialResult } from '../model/trial.js'
import { shellWord } from '../reporters/text/shell.js'
import { findNativeCode, hasInstallScripts, type MissingBinary } from './native-code.js'
import { findOwnPackage, isDeclared, type PackageManager, packageManagerOf } from './project.js'

/** Each runs one package's install scripts, even where the package manager blocks scripts. */
const REBUILD: Record<PackageManager, (name: string) => string> = {
  npm: (name) => `npm rebuild ${name} --ignore-scripts=false --dangerously-allow-all-scripts`,
  pnpm: (name) => `pnpm rebuild ${name} --config.ignore-scripts=false --config.dangerously-allow-all-builds=true`,
  yarn: (name) => `YARN_ENABLE_SCRIPTS=true yarn rebuild ${name}`,
  'yarn-classic': () => 'yarn install --force',
}
const ALLOW_SCRIPTS = 'Its install scripts were not run. If it builds or downloads a binary, add --allow-scripts.'
const MAX_LINES = 12

export function notInstalled(name: string, subpath: string, cwd: string): string {
  const problem = `The package "${name}" is not installed in ${cwd}.`
  // The registry's package of the same name may be a stranger's.
  const own = findOwnPackage(name, cwd)
  if (own) return `${problem} It is this project's own, so name its folder: npx isomatrix check ${pathWord(own, cwd)}`
  if (!process.versions.pnp && folderHolding('.pnp.cjs', cwd)) {
    const command = ['yarn', 'node', ...process.argv.slice(1)].map(shellWord).join(' ')
    return `This project uses Yarn Plug'n'Play, so only Yarn can find "${name}". Run: ${command}`
  }
  if (isDeclared(name, cwd)) return `${problem} The project depends on it, so install the project's dependencies.`
  return `${problem} Install it, or name a version to fetch: npx isomatrix check ${shellWord(`${name}@latest${subpath}`)}`
}

export function noBinary(target: Target, missingBinary: MissingBinary): string {
  const owner = missingBinary.folder === target.folder ? '' : ` in ${missingBinary.name}`
  const problem = `${target.specifier} has native code${owner}, but no binary for ${process.platform}-${process.arch}.`
  return printable(`${problem}\n${howToGetBinary(target, missingBinary)}`)
}

export function cannotLoad(
  target: Target,
  cell: Cell,
  trial: TrialResult,
  missingBinary: MissingBinary | null,
): string {
  const { workload } = cell
  const isTarget = workload.name === LOAD
  const fault = trial.faults.find(({ phase }) => phase === 'load')
  const said = fault?.outcome === 'failed' ? (fault.detail ?? '').split(/\n\s+at /)[0] : trial.stderr
  const saidLines = (said ?? '')
    .split('\n')
    .filter(
      (line) =>
        line.trim() !== '' &&
        !(isTarget && line.includes(workload.file)) &&
        !fault?.message.includes(line.replace(/^\w*Error: /, '').trim()),
    )
  const lines = [
    `${isTarget ? target.specifier : `The workload ${workload.file}`} cannot be loaded, even on a main thread: ${fault?.message}`,
    ...indented(saidLines),
    ...stackLines(trial),
    adviceFor(target, cell, trial, missingBinary),
  ]
  return printable(lines.join('\n'))
}

function stackLines({ stacks }: TrialResult): string[] {
  const stack =
    stacks.find(({ state }) => state === 'crashed') ?? stacks.find(({ thread }) => thread === 'main') ?? stacks[0]
  const titled = (title: string, frames: string[] = []) => (frames.length > 0 ? [title, ...indented(frames)] : [])
  return [...titled('Native stack:', stack?.frames), ...titled('JavaScript stack:', stack?.jsFrames)]
}

function adviceFor(target: Target, cell: Cell, trial: TrialResult, missingBinary: MissingBinary | null): string {
  const fault = trial.faults.find(({ phase }) => phase === 'load')
  const loadErrors = [trial.main, ...trial.workers].flatMap((thread) => thread?.loadErrors ?? [])
  const evidence = [fault?.message, fault?.detail, trial.stderr, ...loadErrors.map(({ message }) => message)].join('\n')
  const builtWith = sanitizerNamedIn(evidence)
  if (builtWith !== null && builtWith !== cell.sanitizer) {
    return `It was built with -fsanitize=${builtWith}, so check it with --sanitizer ${builtWith}.`
  }
  if (missingBinary) return noBinary(target, missingBinary)
  if (fault?.outcome !== 'failed') return 'This happens while it loads, before any parallel use. Fix that fault first.'
  if (cell.workload.name !== LOAD) {
    const companion = target.origin === 'registry' && /Cannot find (?:module|package)/.test(evidence)
    return `Fix the workload.${companion ? ' To install another package beside the target, add --with name@version.' : ''}`
  }
  if (target.scriptsSkipped && findNativeCode(target).folders.some(hasInstallScripts)) return ALLOW_SCRIPTS
  if (target.origin === 'registry')
    return `It is freshly installed, so this version may not support ${cell.runtime.label}.`
  if (loadErrors.length === 0) return 'Fix the cause of that error, and check again.'
  return `The binary does not suit ${cell.runtime.label} on this machine. Build or install one that does.`
}

/** From the loader's complaint about a sanitizer's runtime. A sanitizer's own report does not match. */
function sanitizerNamedIn(text: string): 'address' | 'thread' | null {
  if (/undefined symbol: __asan_|ASan runtime does not come first|libasan\.so[.\d]*: cannot/.test(text))
    return 'address'
  return /undefined symbol: __tsan_|libtsan\.so[.\d]*: cannot/.test(text) ? 'thread' : null
}

function howToGetBinary(target: Target, { name, folder, has }: MissingBinary): string {
  const cwd = process.cwd()
  const isOwn = !folder.split(sep).includes('node_modules')
  if (isOwn) return howToBuild(folder, cwd)
  const hasScripts = hasInstallScripts(folder)
  if (hasScripts && target.scriptsSkipped) return ALLOW_SCRIPTS
  if (target.origin === 'registry') {
    return `${hasScripts ? 'Its install scripts ran, and made none' : 'None came with it'}. Try another version.`
  }
  if (has === 'optional-dependency') return 'The binary comes in an optional dependency. Reinstall with those included.'
  if (!hasScripts) return 'It has no install script that could make one. Try another version.'
  return `Run its install scripts: ${REBUILD[packageManagerOf(cwd)](shellWord(name))}`
}

function howToBuild(folder: string, cwd: string): string {
  const { scripts = {} } = readManifest(folder)
  const run = (script: string) => `Build it: npm run ${script} --prefix ${pathWord(folder, cwd)}`
  if (scripts.install) return run('install')
  if (existsSync(join(folder, 'binding.gyp')))
    return `Build it: npx node-gyp rebuild --directory ${pathWord(folder, cwd)}`
  return scripts.build ? run('build') : 'Build it first.'
}

/** A path for a command, which cannot be taken for a package's name. */
function pathWord(folder: string, cwd: string): string {
  const path = relative(cwd, folder)
  return shellWord(path === '' ? '.' : path.startsWith('..') ? path : `./${path}`)
}

function indented(lines: string[]): string[] {
  return lines.slice(0, MAX_LINES).map((line) => `  ${line}`)
}

/** The package wrote part of the text, and it goes straight to a terminal. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, '?')
}
