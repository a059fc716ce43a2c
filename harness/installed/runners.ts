// Which test runners a package uses, and what they run tests in. It reads files, and runs no config.
import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { globSync } from 'tinyglobby'
import type { TestRunner } from '../model/trial.js'
import { findPackage } from './find-package.js'
import { type Manifest, manifestOrEmpty } from './manifest.js'

/** Vitest's names, for every runner: Jest's default is `vmForks`, and a runner with no workers has `forks`. */
export const POOLS = ['threads', 'forks', 'vmThreads', 'vmForks'] as const
export type TestPool = (typeof POOLS)[number]

export interface ProjectRunner {
  runner: TestRunner
  /** Each that it may use. That is all of them if its config computes the pool, or may take it from a package. */
  pools: TestPool[]
}

interface Package {
  folder: string
  manifest: Manifest
  /** The commands in its scripts that start the runner, or one empty command. */
  commands: string[]
}

const RUNNERS: Record<ProjectRunner['runner'], { command: RegExp; poolsIn(own: Package): TestPool[] }> = {
  vitest: { command: /(^|[\s/])vitest(\.mjs)?(\s|$)/, poolsIn: vitestPools },
  jest: { command: /(^|[\s/])(jest(\.js)?|react-scripts test)(\s|$)/, poolsIn: jestPools },
  mocha: { command: /(^|[\s/])_?mocha(\.js)?(\s|$)/, poolsIn: () => ['forks'] },
  'node:test': { command: /(^|\s)(node|tsx)\s(.*\s)?--test(\s|$)/, poolsIn: () => ['forks'] },
  ava: { command: /(^|[\s/])ava(\s|$)/, poolsIn: avaPools },
}

/** A flag that a command such as `npm test` passes on, and that changes where tests run. */
const PLACING_FLAG = /\s--(pool|worker-?threads|config)\b/i

/** The same in a script, where a `--config` may be any tool's. */
const PASSED_ON = /\s(--|test)\s(.*\s)?--(pool|worker-?threads)[= ]/i

/** Those that the package in `folder` depends on, or starts in a script or in the `given` command. */
export function runnersOf(folder: string, given = ''): ProjectRunner[] {
  const manifest = manifestOrEmpty(folder)
  const all = Object.values(manifest.scripts ?? {}).flatMap((script) =>
    String(script).split(/&&?|\|\|?|;|(?<=\s)["'](?=vitest|jest|ava|mocha)/),
  )
  const declared = { ...manifest.dependencies, ...manifest.devDependencies }
  return (Object.keys(RUNNERS) as ProjectRunner['runner'][]).flatMap((runner) => {
    const { command, poolsIn } = RUNNERS[runner]
    const commands = [...all, given].filter((one) => command.test(one))
    if (commands.length === 0 && !Object.hasOwn(declared, runner)) return []
    if (PLACING_FLAG.test(given)) commands.push(given)
    commands.push(...all.filter((script) => PASSED_ON.test(script)))
    const pools = poolsIn({ folder, manifest, commands: commands.length > 0 ? commands : [''] })
    return { runner, pools: POOLS.filter((pool) => pools.includes(pool)) }
  })
}

function vitestPools({ folder, commands }: Package): TestPool[] {
  const installed = findPackage('vitest', folder)
  const major = Number.parseInt((installed && manifestOrEmpty(installed).version) ?? '', 10)
  const usual: TestPool[] = major >= 2 ? ['forks'] : major >= 0 ? ['threads'] : ['threads', 'forks']
  return commands.flatMap((command) => {
    const flag = /\s--pool[= ]\s*['"]?([^\s'"]+)/.exec(command)?.[1]
    if (flag !== undefined) return poolsNamed(flag)
    const own = filesIn(folder, /^vitest\.config\./)
    const usualFiles = own.length > 0 ? own : filesIn(folder, /^vite\.config\./)
    const files = configNamedIn(command, folder) ?? [
      ...usualFiles,
      ...filesIn(folder, /^vitest\.(workspace|projects)\./),
    ]
    const text = withImports(files)
    if (major === 0)
      return /\bthreads['"]?\s*:\s*false|--no-threads|--threads[= ]false/.test(text + command) ? ['forks'] : usual
    const set = [...text.matchAll(/\bpool['"]?\s*(?::\s*(?:['"`](\w+)['"`]\s*(?=[,}\n]|as\b))?|(?=[,}]))/g)]
    const pools = set.flatMap(([, name]) => poolsNamed(name))
    if (set.length === 0 && SHARED_CONFIG.test(text)) return POOLS
    const hasParts = /\b(poolMatchGlobs|projects|workspace|defineWorkspace)\b/.test(text) || files.some(isWorkspaceFile)
    const mayStartElsewhere = files.length === 0 || command === '' || /\s(--root|-r)[= ]/.test(command)
    if (!hasParts && (set.length > 0 || !mayStartElsewhere)) return set.length > 0 ? pools : usual
    // Each part may have a pool of its own, here or in a folder of its own.
    const parts = globSync('*/**/vite{,st}.config.*', {
      cwd: folder,
      absolute: true,
      deep: 4,
      ignore: '**/node_modules/**',
    })
    const all = text + withImports(parts)
    return [...usual, ...pools, ...POOLS.filter((pool) => new RegExp(`['"\`]${pool}['"\`]`).test(all))]
  })
}

const isWorkspaceFile = (file: string): boolean => /vitest\.(workspace|projects)\.\w+$/.test(file)

/** An import of a package such as `@acme/vitest-config`. */
const SHARED_CONFIG = /(from|require\()\s*['"](?!\.|vitest\/|vite-tsconfig)[^'"]*(config|preset)[^'"]*['"]/

function poolsNamed(name: string | undefined): TestPool[] {
  return POOLS.filter((pool) => pool === name || !POOLS.includes(name as TestPool))
}

function jestPools({ folder, manifest, commands }: Package): TestPool[] {
  return commands.map((command) => {
    const files = configNamedIn(command, folder) ?? filesIn(folder, /^jest\.config\./)
    const text = `${withImports(files)}\n${JSON.stringify(Object(manifest).jest)}`
    const isSet = /\bworkerThreads['"]?\s*:(?!\s*false)/.test(text) || /--worker-?threads(?![= ]false)/i.test(command)
    return isSet ? 'vmThreads' : 'vmForks'
  })
}

function avaPools({ folder, manifest, commands }: Package): TestPool[] {
  const text = `${withImports(filesIn(folder, /^ava\.config\./))}\n${JSON.stringify(Object(manifest).ava)}`
  const isOff = /\bworkerThreads['"]?\s*:\s*false/.test(text)
  return commands.map((command) => (isOff || command.includes('--no-worker-threads') ? 'forks' : 'threads'))
}

function configNamedIn(command: string, folder: string): string[] | null {
  const name = /\s(?:--config|-c)[= ]\s*['"]?([^\s'"]+)/.exec(command)?.[1]
  return name === undefined ? null : [resolve(folder, name)]
}

function filesIn(folder: string, name: RegExp): string[] {
  return readdirSync(folder).flatMap((file) => (name.test(file) ? join(folder, file) : []))
}

const ENDINGS = ['', '.ts', '.mts', '.cts', '.js', '.mjs', '.cjs', '/index.ts', '/index.js']
const MOST_FILES = 30

/** The text of these files, and of those that they import by a relative path, without its comments. */
function withImports(start: string[]): string {
  const paths = new Set(start)
  const texts: string[] = []
  for (const path of paths) {
    const candidates = ENDINGS.map((ending) => path + ending).concat(path.replace(/js$/, 'ts'))
    const file = candidates.find((one) => textOf(one) !== null)
    if (file === undefined || texts.length === MOST_FILES) continue
    const text = (textOf(file) ?? '').replace(STRING_OR_COMMENT, (_, string = '') => string)
    texts.push(text)
    // Other paths in a config are those of tests and their set-up.
    for (const [, other = ''] of text.matchAll(/(?:from|require\(|import\(|extends['"]?:)\s*['"](\.\.?\/[^'"]*)['"]/g))
      paths.add(resolve(dirname(file), other))
  }
  return texts.join('\n')
}

const STRING_OR_COMMENT = /('(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`)|\/\/.*|\/\*[\s\S]*?\*\//g

function textOf(file: string): string | null {
  try {
    return readFileSync(file, 'utf8')
  } catch {
    return null
  }
}
