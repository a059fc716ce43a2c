// Runs a file with the project's own Mocha, configured as its command line would be in the current folder.
import { evaluate, type Prepare, type Results, type TestFile } from './run.js'

const { createRequire } = process.getBuiltinModule('node:module')
const { existsSync } = process.getBuiltinModule('node:fs')
const { dirname, resolve } = process.getBuiltinModule('node:path')
const { pathToFileURL } = process.getBuiltinModule('node:url')

type MochaOptions = Record<string, unknown>
type MochaRunner = NodeJS.EventEmitter & { dispose?(): void }
interface Mocha {
  suite: NodeJS.EventEmitter
  run(done: () => void): MochaRunner
}

/** The cell decides where tests run and who hears of them. A dry run would pass tests without running them. */
const FIXED_OPTIONS = { parallel: false, dryRun: false, reporter: class Silent {} }
const DEFAULT_TIMEOUT_MS = 2000

export async function openMocha(test: TestFile): Promise<Prepare> {
  const require = createRequire(test.source)
  const folder = dirname(require.resolve('mocha/package.json'))
  const exported = require('mocha')
  const Mocha: new (options: MochaOptions) => Mocha = exported.default ?? exported
  // Mocha has no public way to read its config. It has kept these two functions since version 8.
  const internal = (name: string) =>
    require([`${folder}/lib/cli/${name}.cjs`].find(existsSync) ?? `${folder}/lib/cli/${name}.js`)
  const options = inCamelCase(internal('options').loadOptions([]))
  // Workers compete for the cores, and the cell has a timeout of its own.
  if (options.timeout === DEFAULT_TIMEOUT_MS) options.timeout = 0
  await applyNodeOptions(options)
  const plugins: MochaOptions = await internal('run-helpers').handleRequires(options.require)

  async function declareTests(): Promise<Mocha> {
    const mocha = new Mocha({ ...options, ...plugins, ...FIXED_OPTIONS })
    for (const file of [...listOf(options.file).map((path) => setUpFile(test, path)), test]) {
      mocha.suite.emit('pre-require', globalThis, file.source, mocha)
      mocha.suite.emit('require', await evaluate(file), file.source, mocha)
      mocha.suite.emit('post-require', globalThis, file.source, mocha)
    }
    return mocha
  }

  return async () => {
    // With `delay` the file says when to start, and Mocha must be listening by then.
    const declared = options.delay ? null : await declareTests()
    return async (onTest) => runTests(declared ?? (await declareTests()), onTest)
  }
}

function runTests(mocha: Mocha, onTest: () => void): Promise<Results> {
  const results: Results = { passed: 0, skipped: 0, failures: [] }
  return new Promise((done) => {
    const runner = mocha.run(() => {
      // Its handlers would otherwise pile up, and take the uncaught errors of later runs.
      runner.dispose?.()
      done(results)
    })
    runner
      .on('test', onTest)
      .on('pass', () => results.passed++)
      .on('pending', () => results.skipped++)
      .on('fail', (test: { fullTitle(): string }, error) => results.failures.push({ test: test.fullTitle(), error }))
  })
}

/** Mocha starts Node again for these. A worker cannot, so it does what they would have done. */
async function applyNodeOptions(options: MochaOptions): Promise<void> {
  const flags = listOf(options.nodeOption)
  if (options.exposeGc || options.v8ExposeGc || flags.some((flag) => /^expose[-_]gc$/.test(flag))) {
    process.getBuiltinModule('node:v8').setFlagsFromString('--expose-gc')
    globalThis.gc ??= process.getBuiltinModule('node:vm').runInNewContext('gc')
  }
  const imported = [...listOf(options.import), ...flags.flatMap((flag) => /^import=(.+)/.exec(flag)?.[1] ?? [])]
  for (const name of imported) await import(pathToFileURL(createRequire(resolve('index.js')).resolve(name)).href)
}

/** A file from Mocha's `file` option. */
function setUpFile(test: TestFile, path: string): TestFile {
  const file = createRequire(test.source).resolve(resolve(path))
  return { kind: 'mocha', file, source: file, esm: file.endsWith('.mjs') || (file.endsWith('.js') && test.esm) }
}

const listOf = (value: unknown): string[] => [value ?? []].flat().map(String)

function inCamelCase(options: MochaOptions): MochaOptions {
  const rename = (key: string): string => key.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase())
  return Object.fromEntries(Object.entries(options).map(([key, value]) => [rename(key), value]))
}
