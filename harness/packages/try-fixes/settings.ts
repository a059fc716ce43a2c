// The changes of a setting that may suit a finding. Each is printed just as it is tried.
import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { FORCED_EXITS } from '../../diagnose/fixes/hang-settings.js'
import { configFor, flagForProcesses } from '../../diagnose/fixes/runner-config.js'
import { findCommand, withLocalPrograms } from '../../host/programs.js'
import { findPackage } from '../../installed/find-package.js'
import { folderHolding } from '../../installed/folders.js'
import type { Fix } from '../../model/finding.js'
import type { StruckProcess } from '../../model/trial.js'
import { shellWord } from '../../reporters/text/shell.js'
import { escapeRegExp } from '../../trial/view/strings.js'
import { isEnding, isHang } from '../../verdict/facts.js'
import type { Bench, Candidate, Variation } from './bench.js'
import { configEdits } from './config-edits.js'
import type { Dependency } from './swap.js'

const LARGEST_POOL_SIZE = 1024
const STACK_SIZES_MB = [64, 512]
const STACK_LIMIT = 'ulimit -s 65500'

/** Each list has the ways to make one change, the least first. The first that works ends that list. */
export function settingsFor(bench: Bench, dependency: Dependency | null): Candidate[][] {
  if (bench.finding.blame.on === 'install' || bench.finding.cause?.code === 'needs-newer-node')
    return [variables(bench)]
  return [pool(bench), mainLoadsFirst(bench, dependency), poolSizes(bench), stackSizes(bench), forcedExit(bench)]
}

const testOf = ({ finding, baseline }: Bench) => {
  const tests = baseline.runs.flatMap((run) => run.tests)
  return tests.find(({ runner }) => runner === finding.example.scene?.test?.runner) ?? tests[0]
}

/** As it is typed in a shell, which does not look in node_modules/.bin. */
function commandLine({ argv, folder }: Pick<Bench, 'argv' | 'folder'>, env: Record<string, string> = {}): string[] {
  const [program = ''] = argv
  const found = program === basename(program) && findCommand(program, folder, withLocalPrograms(folder, undefined))
  const isLocal = found && basename(dirname(found)) === '.bin'
  const words = [...(isLocal ? ['npx'] : []), ...argv].map(shellWord).join(' ')
  const variables = Object.entries(env)
  return process.platform === 'win32'
    ? [...variables.map(([name, value]) => `$env:${name} = '${value.replaceAll("'", "''")}'`), words]
    : [[...variables.map(([name, value]) => `${name}=${shellWord(value)}`), words].join(' ')]
}

const setting = (text: string, lines: string[], more: Partial<Fix> = {}): Candidate['fix'] => ({
  kind: 'setting',
  text,
  lines,
  ...more,
})

function pool(bench: Bench): Candidate[] {
  const { finding, folder } = bench
  const ran = testOf(bench)
  const struck = finding.example.scene
  if (!struck || !ran || !(struck.test?.inThread ?? struck.hasWorkers)) return []
  // A crash on a thread of the addon's own belongs to no one test.
  const test = struck.test ?? { runner: ran.runner, inThread: true, inContext: false, finished: false }
  const scene = { ...struck, test }
  const title = 'child processes in place of worker threads'
  const flag = flagForProcesses(scene)
  const config = flag ? null : configFor('processes', scene, finding.testFile ?? relative(folder, ran.file))
  const advice = flag ?? config
  if (!advice) return []
  const edits = config && configEdits(resolve(folder, config.file), config.lines, test.runner)
  const variation = flag ? withoutThreadsFlag(bench, test, flag.lines.join(' ')) : edits && { edits }
  if (variation) return [{ title, fix: setting(advice.text, advice.lines, { change: 'processes' }), variation }]
  bench.skip('setting', title, 'The place that asks for threads could not be changed')
  return []
}

/** The flag stands in the command, or in a script of the package where the runner was started. */
function withoutThreadsFlag(
  { argv, folder }: Bench,
  { start }: NonNullable<StruckProcess['test']>,
  flag: string,
): Variation | null {
  const old = new RegExp(escapeRegExp(start?.threadsFlag ?? '').replace(' ', '[ \\0]'), 'g')
  const typed = argv.join('\0')
  if (typed.search(old) >= 0) return { argv: typed.replace(old, flag).split('\0') }
  const manifests = [start?.folder ?? folder, folder].map((from) =>
    join(folderHolding('package.json', from) ?? from, 'package.json'),
  )
  const path = manifests.find((file) => existsSync(file) && readFileSync(file, 'utf8').search(old) >= 0)
  return path ? { edits: [{ path, text: readFileSync(path, 'utf8').replace(old, flag) }] } : null
}

const isScript = ([program = '', ...words]: string[]): boolean =>
  /^(npm|pnpm|yarn|bun)(\.\w+)?$/.test(basename(program)) || (program === 'node' && words[0] === '--run')

function mainLoadsFirst({ finding, argv, folder }: Bench, dependency: Dependency | null): Candidate[] {
  const { culprit, example } = finding
  if (!culprit?.binary.endsWith('.node') || !example.scene?.hasWorkers) return []
  const isFound = dependency !== null && findPackage(dependency.name, folder) === dependency.folder
  const path = `./${relative(folder, dependency?.folder ?? culprit.binary).replaceAll(sep, '/')}`
  const preload = `--require=${isFound ? dependency.name : /\s/.test(path) ? JSON.stringify(path) : path}`
  const env = { NODE_OPTIONS: [process.env.NODE_OPTIONS ?? [], preload].flat().join(' ').trim() }
  const text = `Load ${culprit.package} on the main thread, before any worker starts`
  const fix = setting(text, commandLine({ argv, folder }, env), { change: 'main-loads-first' })
  return [{ title: 'loading it on the main thread first', fix, variation: { env } }]
}

/** For a binary that does not load, only the variables that its finding asks for. */
function variables({ finding, argv, folder }: Bench): Candidate[] {
  return finding.fixes.flatMap(({ env }) => {
    if (env === undefined) return []
    const title = Object.keys(env).join(' and ')
    return { title, fix: setting(`Set ${title}`, commandLine({ argv, folder }, env), { env }), variation: { env } }
  })
}

function poolSizes({ finding, argv, folder }: Bench): Candidate[] {
  const advised = finding.fixes.map(({ env }) => Number(env?.UV_THREADPOOL_SIZE)).find(Boolean)
  if (advised === undefined) return []
  const sizes = new Set([advised, 8 * advised, Infinity].map((size) => Math.min(size, LARGEST_POOL_SIZE)))
  return [...sizes].map((size) => {
    const env = { UV_THREADPOOL_SIZE: String(size) }
    const text = "Give Node's pool more threads. More calls at once can still fill it"
    return {
      title: `UV_THREADPOOL_SIZE=${size}`,
      fix: setting(text, commandLine({ argv, folder }, env), { env }),
      variation: { env },
    }
  })
}

/** A test runner starts its own workers, and takes no size for their stacks. Nor can Node's pool be given one. */
function stackSizes({ finding: { example, fixes }, argv, folder }: Bench): Candidate[] {
  const stack = example.stacks.find(({ fault }) => fault?.stackOverflow)
  const answers = fixes.find(({ kind, lines, change }) => kind === 'setting' && !lines && !change)
  if (stack?.worker === null) {
    const fix = setting('Raise the limit of the stack', [`${STACK_LIMIT}; ${commandLine({ argv, folder })}`])
    return [
      {
        title: STACK_LIMIT,
        fix,
        answers,
        variation: { argv: ['sh', '-c', `${STACK_LIMIT} && exec "$@"`, 'sh', ...argv] },
      },
    ]
  }
  if (stack?.worker === undefined || example.scene?.test?.inThread) return []
  return STACK_SIZES_MB.map((stackSizeMb) => ({
    title: `stackSizeMb: ${stackSizeMb}`,
    fix: setting('Give the worker a larger stack. Among the options of new Worker()', [
      `resourceLimits: { stackSizeMb: ${stackSizeMb} },`,
    ]),
    answers,
    variation: { setup: { stackSizeMb } },
  }))
}

/** It ends a run that is merely held open. A crash or a deadlock on the way out is only skipped. */
function forcedExit(bench: Bench): Candidate[] {
  const { example, cause, outcome } = bench.finding
  const runner = testOf(bench)?.runner
  if (runner === undefined || !(isHang(example) || isEnding(example))) return []
  const flag = FORCED_EXITS[runner]?.flag
  if (flag === undefined || bench.argv.includes(flag)) return []
  const argv = withFlag(bench.argv, flag)
  const isHeldOpen = cause?.code === 'held-open' || outcome === 'lingered'
  const text = isHeldOpen
    ? 'Have the runner exit when its tests are done. What held it open is still not closed'
    : 'Have the runner exit when its tests are done. This hides the fault, and does not fix it'
  const fix = setting(text, commandLine({ argv, folder: bench.folder }), {
    runnerFlag: flag,
    ...(!isHeldOpen && { hides: true }),
  })
  return [{ title: flag, fix, variation: { argv } }]
}

function withFlag(argv: string[], flag: string): string[] {
  // Node's own flags must come before the files.
  if (argv.includes('--test')) return argv.toSpliced(argv.indexOf('--test') + 1, 0, flag)
  const needsDashes = isScript(argv) && /^(npm|node)/.test(basename(argv[0] ?? '')) && !argv.includes('--')
  return [...argv, ...(needsDashes ? ['--'] : []), flag]
}
