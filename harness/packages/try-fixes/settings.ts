// The changes of a setting that may suit a finding. Each is printed just as it is tried.
import { readFileSync } from 'node:fs'
import { basename, join, relative, resolve, sep } from 'node:path'
import { configFor } from '../../diagnose/fixes/runner-config.js'
import { findPackage } from '../../installed/find-package.js'
import { folderHolding } from '../../installed/folders.js'
import { manifestOrEmpty } from '../../installed/manifest.js'
import type { Fix } from '../../model/finding.js'
import type { TestRunner } from '../../model/trial.js'
import { shellWord } from '../../reporters/text/shell.js'
import { isEnding, isHang } from '../../verdict/facts.js'
import type { Bench, Candidate } from './bench.js'
import { configEdits } from './config-edits.js'
import type { Dependency } from './swap.js'

const LARGEST_POOL_SIZE = 1024
const STACK_SIZES_MB = [16, 256]
const THREADS_FLAG = /(?<=--pool[= ])(threads|vmThreads)\b/g
const EXIT_FLAGS: Partial<Record<TestRunner, string>> = { jest: '--forceExit', mocha: '--exit' }

/** Each list has the ways to make one change, the least first. The first that works ends that list. */
export function settingsFor(bench: Bench, dependency: Dependency | null): Candidate[][] {
  if (bench.finding.blame.on === 'install' || bench.finding.cause?.code === 'needs-newer-node') return []
  return [pool(bench), mainLoadsFirst(bench, dependency), poolSizes(bench), stackSizes(bench), forcedExit(bench)]
}

const testOf = ({ finding, baseline }: Bench) => {
  const tests = baseline.runs.flatMap((run) => run.tests)
  return tests.find(({ runner }) => runner === finding.example.scene?.test?.runner) ?? tests[0]
}

function commandLine(argv: string[], env: Record<string, string> = {}): string[] {
  const words = argv.map(shellWord).join(' ')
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

/** A flag outranks the config, so the change is made wherever threads are asked for. */
function pool(bench: Bench): Candidate[] {
  const { finding, argv, folder } = bench
  const { scene } = finding.example
  const ran = testOf(bench)
  if (!scene || !ran || !(scene.test?.inThread ?? scene.hasWorkers)) return []
  const title = 'child processes in place of worker threads'
  const purpose = 'Run tests in child processes, not in worker threads'
  const processes = { change: 'processes' } as const
  const toForks = (text: string): string =>
    text.replace(THREADS_FLAG, (old) => (old === 'threads' ? 'forks' : 'vmForks'))

  const words = argv.map((word, index) =>
    argv[index - 1] === '--pool' ? toForks(`--pool ${word}`).slice(7) : toForks(word),
  )
  if (words.join() !== argv.join())
    return [{ title, fix: setting(purpose, commandLine(words), processes), variation: { argv: words } }]

  const root = folderHolding('package.json', folder) ?? folder
  const { scripts = {} } = manifestOrEmpty(root)
  const changed = scriptsRunBy(argv, scripts).filter(([, script]) => toForks(script) !== script)
  if (changed.length > 0) {
    const path = join(root, 'package.json')
    const lines = changed.map(([name, script]) => `${JSON.stringify(name)}: ${JSON.stringify(toForks(script))},`)
    const fix = setting(`${purpose}. In "scripts" of ${relative(folder, path)}`, lines, processes)
    return [{ title, fix, variation: { edits: [{ path, text: toForks(readFileSync(path, 'utf8')) }] } }]
  }

  const test = scene.test ?? { runner: ran.runner, inThread: true, inContext: false, finished: false }
  const config = configFor('processes', { ...scene, test }, finding.testFile ?? relative(folder, ran.file))
  const edits = config && configEdits(resolve(folder, config.file), config.lines, test.runner)
  return config && edits ? [{ title, fix: setting(config.text, config.lines, processes), variation: { edits } }] : []
}

/** The scripts that a package manager's command names, and those that they name in turn. */
function scriptsRunBy(argv: string[], scripts: Record<string, string>): [string, string][] {
  const named = (words: string[]): string[] => words.filter((word) => Object.hasOwn(scripts, word))
  const names = new Set(isScript(argv) ? named(argv.map((word) => (word === 't' ? 'test' : word))) : [])
  for (const name of names) for (const next of named(String(scripts[name]).split(/\s+/))) names.add(next)
  return [...names].map((name) => [name, String(scripts[name])])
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
  const fix = setting(text, commandLine(argv, env), { change: 'main-loads-first' })
  return [{ title: 'loading it on the main thread first', fix, variation: { env } }]
}

function poolSizes({ finding, argv }: Bench): Candidate[] {
  const advised = finding.fixes.map(({ env }) => Number(env?.UV_THREADPOOL_SIZE)).find(Boolean)
  if (advised === undefined) return []
  const sizes = new Set([advised, 8 * advised, Infinity].map((size) => Math.min(size, LARGEST_POOL_SIZE)))
  return [...sizes].map((size) => {
    const env = { UV_THREADPOOL_SIZE: String(size) }
    const text = "Give Node's pool more threads. More calls at once can still fill it"
    return {
      title: `UV_THREADPOOL_SIZE=${size}`,
      fix: setting(text, commandLine(argv, env), { env }),
      variation: { env },
    }
  })
}

/** A test runner starts its own workers, and takes no size for their stacks. */
function stackSizes({ finding: { example } }: Bench): Candidate[] {
  const overflowed = example.stacks.some(({ fault }) => fault?.stackOverflow)
  if (!overflowed || !example.scene?.hasWorkers || example.scene.test?.inThread) return []
  return STACK_SIZES_MB.map((stackSizeMb) => ({
    title: `stackSizeMb: ${stackSizeMb}`,
    fix: setting('Give the worker a larger stack. Among the options of new Worker()', [
      `resourceLimits: { stackSizeMb: ${stackSizeMb} },`,
    ]),
    variation: { setup: { stackSizeMb } },
  }))
}

/** It ends a run that is merely held open. A crash or a deadlock on the way out is only skipped. */
function forcedExit(bench: Bench): Candidate[] {
  const { example, cause, outcome } = bench.finding
  const runner = testOf(bench)?.runner
  if (runner === undefined || !(isHang(example) || isEnding(example))) return []
  const flag = runner === 'node:test' ? '--test-force-exit' : EXIT_FLAGS[runner]
  if (flag === undefined || bench.argv.includes(flag)) return []
  const argv = withFlag(bench.argv, flag)
  const isHeldOpen = cause?.code === 'held-open' || outcome === 'lingered'
  const text = isHeldOpen
    ? 'Have the runner exit when its tests are done. What held it open is still not closed'
    : 'Have the runner exit when its tests are done. This hides the fault, and does not fix it'
  const fix = setting(text, commandLine(argv), { runnerFlag: flag, ...(!isHeldOpen && { hides: true }) })
  return [{ title: flag, fix, variation: { argv } }]
}

function withFlag(argv: string[], flag: string): string[] {
  // Node's own flags must come before the files.
  if (argv.includes('--test')) return argv.toSpliced(argv.indexOf('--test') + 1, 0, flag)
  const needsDashes = isScript(argv) && /^(npm|node)/.test(basename(argv[0] ?? '')) && !argv.includes('--')
  return [...argv, ...(needsDashes ? ['--'] : []), flag]
}
