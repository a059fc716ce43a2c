// Notes which test file this thread is running.

import type { TestRunner } from '../../model/trial.js'
import { watchSandboxes } from './failed-loads.js'
import { afterCall, onRead, quietly } from './hooks.js'
import { note } from './notes.js'
import { TEST_FILE_KEY } from './protocol.js'
import { fileStarted, watchJestEnd, watchVitestEnd } from './unawaited.js'

const vm = process.getBuiltinModule('node:vm')
/** Jest puts the first on each global object that it makes. The second holds what `expect.getState()` gives. */
const JEST_GLOBAL = Symbol.for('jest-native-promise')
const JEST_EXPECT = Symbol.for('$$jest-matchers-object')
const MOCHA_RUNNER = /(?<=[\\/]mocha[\\/]lib[\\/])runner\.js$/
const AVA_WORKER = /[\\/]ava[\\/]lib[\\/]worker[\\/]base\.js$/
const RUNNER_COMMAND = /[\\/]_?(vitest|jest|mocha|ava)(?:\.[cm]?js)?$|[\\/](ava)[\\/]entrypoints[\\/]cli\.m?js$/

interface RunnerGlobals {
  __vitest_worker__?: { filepath?: string }
  [JEST_GLOBAL]?: unknown
  [JEST_EXPECT]?: { state?: { testPath?: string } }
}

/** A worker thread learns its script only after the preload. */
const script = (): string => process.argv[1] ?? ''
let current: string | null | undefined

/** True if this is news. */
function running(runner: TestRunner, path: unknown, inContext = false): boolean {
  const file = typeof path === 'string' ? path : null
  if (file === current) return false
  note({ type: 'test', runner, file, inContext })
  current = file
  Object.defineProperty(process, TEST_FILE_KEY, { value: file, configurable: true })
  return true
}

/** Vitest and Jest evaluate every test file through `vm`, after they have stored its path on its global object. */
export function watchVitestAndJest(): void {
  // Held weakly, since both runners count on a finished file's context being collected.
  let newest: WeakRef<RunnerGlobals> | undefined
  let runners: WeakRef<RunnerGlobals> | undefined
  afterCall<RunnerGlobals>(vm, 'createContext', (_, context) => {
    if (process.env.VITEST || process.env.JEST_WORKER_ID) newest = new WeakRef(context)
  })
  const look = (): void => {
    const candidate = newest?.deref()
    if (runners === undefined && (candidate?.__vitest_worker__ || candidate?.[JEST_GLOBAL]))
      watchSandboxes(() => runners?.deref())
    if (candidate?.__vitest_worker__ || candidate?.[JEST_GLOBAL]) runners = newest
    const context = runners?.deref()
    const vitest = (context ?? (globalThis as RunnerGlobals)).__vitest_worker__
    if (vitest) {
      if (running('vitest', vitest.filepath, context !== undefined)) fileStarted()
      watchVitestEnd(vitest)
    } else if (context) {
      // When a file has finished, Jest turns its objects' properties into getters that print a warning.
      const state = Object.getOwnPropertyDescriptor(context[JEST_EXPECT] ?? {}, 'state')
      if (!state?.get && running('jest', state?.value?.testPath, true)) fileStarted()
      watchJestEnd()
    }
  }
  for (const key of ['runInThisContext', 'runInContext', 'compileFunction', 'Script', 'SourceTextModule'])
    onRead(vm, key, look)
}

/** Mocha and AVA listen for uncaught exceptions just before their first test. By then their modules are loaded. */
export function watchMocha(): void {
  const look = (event: string): void => {
    if (event !== 'uncaughtException') return
    if (AVA_WORKER.test(script())) running('ava', avaOptions().file)
    const runner = Object.keys(require.cache).find((file) => MOCHA_RUNNER.test(file))
    if (runner === undefined) return
    process.off('newListener', listener)
    // Mocha 12 exports each class by name.
    const prototypeOf = (name: string): object => {
      const exports = require.cache[runner.replace(MOCHA_RUNNER, `${name.toLowerCase()}.js`)]?.exports
      return (exports[name] ?? exports).prototype
    }
    afterCall(prototypeOf('Context'), 'runnable', ([runnable]) => {
      const file = (runnable as { file?: string } | undefined)?.file
      if (file) running('mocha', file)
    })
    // In parallel mode, a worker goes on to load further files.
    afterCall(prototypeOf('Suite'), 'emit', ([name, , file]) => name === 'pre-require' && running('mocha', file))
  }
  const listener = (event: string): void => quietly(() => look(event))
  process.on('newListener', listener)
  quietly(noteRunner)
}

/** The worker has loaded this module already. From AVA 8 it is an ES module, which was not in the cache. */
function avaOptions(): { file?: string } {
  const commonJs = require.cache[script().replace(/base\.js$/, 'options.cjs')]
  if (commonJs) return commonJs.exports.get()
  const file = script().replace(/base\.js$/, 'options.js')
  const options = require(file).get()
  delete require.cache[file]
  return options
}

function noteRunner(): void {
  const runner = RUNNER_COMMAND.exec(script())?.slice(1).find(Boolean) as TestRunner | undefined
  if (runner) note({ type: 'runner', runner, folder: process.cwd(), words: process.argv.slice(2) })
}
