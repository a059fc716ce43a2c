// What a workload can see in a cell, compared with what it sees in a plain program, worker thread or child process.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { execa } from 'execa'
import { beforeEach, expect, test } from 'vitest'
import { cleanEnv, isomatrixJson, project } from '../../../support/cli.js'
import { FAULTS_ADDON, runSource } from '../../../support/containment.js'
import { letCellsWrite } from '../../../support/view.js'

beforeEach(letCellsWrite)

const PROBE = `const threads = require('node:worker_threads')
  const fs = require('node:fs')
  const names = (object) => Reflect.ownKeys(object).map(String).sort()
  const listeners = (emitter) => emitter?.eventNames().map((name) => [String(name), emitter.listenerCount(name)]) ?? []
  const prefixed = (prefix, entries) => Object.fromEntries(entries.map(([name, value]) => [prefix + name, value]))
  const shape = (fn) => [fn.name, fn.length, String(fn).includes('[native code]')]
  const functions = (object) => Object.entries(Object.getOwnPropertyDescriptors(object))
    .filter(([, { value }]) => typeof value === 'function').map(([name, { value }]) => [name, shape(value)])
  const look = () => ({
    ...prefixed('env ', Object.entries(process.env)),
    ...prefixed('on ', listeners(process)),
    ...prefixed('parentPort on ', listeners(threads.parentPort)),
    ...prefixed('global ', names(globalThis).map((name) => [name, true])),
    ...prefixed('has process.', names(process).map((name) => [name, true])),
    ...prefixed('process.', functions(process)),
    ...prefixed('Module.', functions(require('node:module'))),
    ...prefixed('child_process.', functions(require('node:child_process'))),
    program: process.argv[1],
    arguments: process.argv.slice(2),
    execArgv: process.execArgv,
    main: require.main?.filename,
    isMain: require.main === module,
    paths: module.paths,
    extensions: names(require.extensions),
    cwd: process.cwd(),
    isMainThread: threads.isMainThread,
    workerData: typeof threads.workerData,
    hasParentPort: threads.parentPort !== null,
    resourceLimits: threads.resourceLimits,
    connected: process.connected,
    stackTraceLimit: Error.stackTraceLimit,
    sourceMaps: process.sourceMapsEnabled,
    stdin: fs.readlinkSync('/proc/self/fd/0'),
  })
  // Output is cut short in a report, so it only names the file.
  module.exports = () => {
    const file = 'seen-' + process.pid + '-' + threads.threadId
    if (!fs.existsSync(file)) fs.writeFileSync(file, JSON.stringify(look()))
    fs.writeSync(1, file + '\\n')
  }`

const PLAIN = `const kind = process.env.KIND
  delete process.env.KIND
  const child = __dirname + '/call.cjs'
  const stdio = ['ignore', 'inherit', 'inherit']
  if (kind === 'main') require(child)
  if (kind === 'thread') new (require('node:worker_threads').Worker)(child)
  if (kind === 'fork') require('node:child_process').fork(child, { stdio: [...stdio, 'ipc'] })
  if (kind === 'spawn') require('node:child_process').spawn(process.execPath, [child], { stdio })`

/** The differences that docs/modes.md lists. */
const EVERYWHERE = [
  ...['program', 'main', 'env TMPDIR', 'env ISOMATRIX_CELL_THREADS', 'env ISOMATRIX_CELL_WORKLOAD'],
  ...['env ISOMATRIX_RECORDER', 'on exit', 'on uncaughtExceptionMonitor'],
]
const FORKED = ['process.emit', 'has process.emit', 'process.reallyExit']
const MODES = {
  serial: ['main', ['on beforeExit']],
  reevaluate: ['main', ['on beforeExit']],
  threads: ['thread', ['parentPort on message']],
  'main-first': ['main', ['on beforeExit']],
  sequential: ['thread', []],
  terminate: ['thread', ['on beforeExit']],
  'exit-busy': ['thread', ['on beforeExit']],
  'worker-throw': ['thread', []],
  fork: ['fork', ['on internalMessage']],
  spawn: ['spawn', []],
  'os-fork': ['main', FORKED],
}

test('a cell differs from plain Node only as the manual says', async () => {
  const cwd = project({ 'w.cjs': PROBE, 'plain.cjs': PLAIN, 'call.cjs': "require('./w.cjs')()" })
  const firstView = (stdout) => JSON.parse(readFileSync(join(cwd, stdout.split('\n')[0]), 'utf8'))
  const plain = {}
  for (const KIND of ['main', 'thread', 'fork', 'spawn']) {
    const options = { cwd, env: cleanEnv({ KIND }), extendEnv: false, stdin: 'ignore' }
    plain[KIND] = firstView((await execa(process.execPath, ['plain.cjs'], options)).stdout)
  }
  const flags = ['--mode', Object.keys(MODES).join(), '--workers', '1', '--iterations', '1', '--no-compare']
  const { result } = await isomatrixJson(['run', 'w.cjs', ...flags], { cwd })
  const surprises = result.cells.map(({ mode, outcome, stdout }) => {
    const [kind, allowed] = MODES[mode]
    const [seen, expected] = [firstView(stdout), plain[kind]]
    const differing = Object.keys({ ...seen, ...expected }).filter(
      (key) => !isDeepStrictEqual(seen[key], expected[key]),
    )
    expect(differing).toEqual(expect.arrayContaining(EVERYWHERE))
    return [mode, outcome, differing.filter((key) => !EVERYWHERE.includes(key) && !allowed.includes(key))]
  })
  expect(surprises.toSorted()).toEqual(
    Object.keys(MODES)
      .map((mode) => [mode, 'passed', []])
      .toSorted(),
  )
})

const ONE = ['--workers', '1', '--iterations', '1', '--no-compare']
const outcomes = ({ result }) => result.cells.map(({ outcome, message }) => message ?? outcome)

test("a forked worker hears none of the pool's messages, sends JSON, and has an empty stdin", async () => {
  const source = `process.on('message', (message) => { throw new Error(JSON.stringify(message)) })
    module.exports = () => {
      process.send({ dropped() {} })
      require('node:assert').equal(require('node:fs').readFileSync(0, 'utf8'), '')
    }`
  expect(outcomes(await runSource(source, ['--mode', 'fork', ...ONE]))).toEqual(['passed'])
})

test('an ES module finds no workerData either', async () => {
  const source = `import { workerData } from 'node:worker_threads'
    export default () => { if (workerData !== undefined) throw new Error('found some') }`
  const cwd = project({ 'w.mjs': source })
  const run = await isomatrixJson(['run', 'w.mjs', '--mode', 'threads,sequential', ...ONE], { cwd })
  expect(outcomes(run)).toEqual(['passed', 'passed'])
})

test('a workload that starts its own program again gets itself', async () => {
  const source = `const cluster = require('node:cluster')
    if (cluster.isWorker) process.send(42, () => process.disconnect())
    module.exports = () => new Promise((resolve, reject) =>
      cluster.fork().on('message', resolve).on('exit', (code) => code && reject(new Error('exit ' + code))))`
  const run = await runSource(source, ['--mode', 'serial,threads,fork,spawn,sequential', ...ONE])
  expect(outcomes(run)).toEqual(Array(5).fill('passed'))
})

test('reevaluate does not blame a workload for globals that Jest would have made anew', async () => {
  const cwd = project({
    'a-timers.mjs': `import { mock } from 'node:test'
      mock.timers.enable()
      export default () => { let fired; setTimeout(() => { fired = true }, 100); mock.timers.tick(100); return fired }`,
    'b-guard.cjs': `if (globalThis.polyfilled) throw new Error('only one instance'); globalThis.polyfilled = true
      module.exports = () => 1`,
    'c-fixed.cjs': `Object.defineProperty(Array.prototype, 'sum', { value() {} }); module.exports = () => 1`,
    'd-faulty.cjs': `globalThis.polyfilled = true
      Object.defineProperty(require(${FAULTS_ADDON}), 'wrapped', { value() {} }); module.exports = () => 1`,
  })
  const flags = ['--mode', 'reevaluate', '--workers', '2', '--iterations', '1']
  const { result } = await isomatrixJson(['run', '*.?js', ...flags], { cwd })
  expect(result.cells).toMatchObject([
    { outcome: 'passed' },
    { outcome: 'passed' },
    { outcome: 'skipped', message: expect.stringContaining('only one set of globals') },
    { outcome: 'failed', message: expect.stringContaining('Cannot redefine property: wrapped') },
  ])
})
