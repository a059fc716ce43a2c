import { expect, test } from 'vitest'
import { isomatrixJson, project } from '../../../support/cli.js'
import { runSource } from '../../../support/containment.js'

const CONCURRENT = ['threads', 'fork', 'spawn', 'os-fork', 'forkserver', 'fork-after-parallel', 'random']
const LIFECYCLE = ['main-first', 'sequential', 'terminate', 'exit-busy', 'worker-throw', 'reevaluate']
const identity = ({ pid, threadId }) => `${pid}/${threadId}`

test('four distinct threads or processes are in a call at the same time', async () => {
  // No worker's call returns until all four are inside one. The main thread's own calls have nobody to meet.
  const source = `const fs = require('node:fs')
    module.exports = async ({ worker, tmpDir }) => {
      const isCellMain = require('node:worker_threads').isMainThread && /warden/.test(fs.readlinkSync('/proc/' + process.ppid + '/exe'))
      if (isCellMain) return
      fs.writeFileSync(tmpDir + '/' + worker, '')
      while (fs.readdirSync(tmpDir).length < 4) await new Promise((resolve) => setTimeout(resolve, 5))
    }`
  const { byMode } = await runSource(source, ['--mode', CONCURRENT.join(), '--iterations', '1', '--no-compare'])
  for (const mode of CONCURRENT) {
    const { outcome, workers, main } = byMode[mode]
    expect(outcome, mode).toBe('passed')
    expect(new Set([main, ...workers].map(identity)).size, mode).toBe(5)
    expect(Math.max(...workers.map((one) => one.callsStartedMs)), mode).toBeLessThan(
      Math.min(...workers.map((one) => one.callsEndedMs)),
    )
    expect(
      workers.map(({ exitCode, signal }) => [exitCode, signal]),
      mode,
    ).toEqual(Array(4).fill([0, null]))
  }
  expect(byMode.threads.workers.map(({ pid }) => pid)).toEqual(Array(4).fill(byMode.threads.main.pid))
  expect(byMode.random.workers.map(({ kind }) => kind)).toEqual(byMode.random.plan)
})

test('each mode loads and calls where it says, and only fork(2) children see their parent', async () => {
  const source = `const loadedIn = process.pid
    let calls = 0
    module.exports = (ctx) => {
      ctx.metric('inheritedModule', Number(loadedIn !== process.pid))
      ctx.metric('earlierCalls', calls++)
      ctx.metric('ipc', Number(Boolean(process.send)))
    }`
  const modes = 'serial,threads,fork,spawn,os-fork,forkserver,fork-after-parallel,main-first,sequential,reevaluate'
  const { byMode } = await runSource(source, ['--mode', modes, '--workers', '2', '--iterations', '1', '--no-compare'])
  const facts = Object.entries(byMode).map(([mode, { metrics, main }]) => [
    mode,
    {
      inherited: metrics.inheritedModule.max,
      earlier: metrics.earlierCalls.values.sort().join(''),
      ipc: metrics.ipc.max,
      mainCalls: main.calls,
    },
  ])
  const fresh = { inherited: 0, earlier: '00', ipc: 0, mainCalls: 0 }
  expect(Object.fromEntries(facts)).toEqual({
    serial: { ...fresh, earlier: '01' },
    threads: fresh,
    fork: { ...fresh, ipc: 1 },
    spawn: fresh,
    'os-fork': { inherited: 1, earlier: '000', ipc: 0, mainCalls: 1 },
    forkserver: { ...fresh, earlier: '000', mainCalls: 1 },
    'fork-after-parallel': { inherited: 1, earlier: '0111', ipc: 0, mainCalls: 2 },
    'main-first': { ...fresh, earlier: '0001', mainCalls: 2 },
    sequential: fresh,
    reevaluate: { ...fresh, earlier: '000', mainCalls: 1 },
  })
  const [first, second] = byMode.sequential.workers
  expect(first.endedMs).toBeLessThan(second.startedMs)
})

test('a fork(2) child runs timers, files, imports, the collector and children, and ends as a program does', async () => {
  const cwd = project({
    'other.mjs': 'export default 7',
    'w.mjs': `import { execFile } from 'node:child_process'
      import { readFile } from 'node:fs/promises'
      import { setTimeout } from 'node:timers/promises'
      import { promisify } from 'node:util'
      export default async () => {
        process.on('exit', () => console.log('bye'))
        for (let i = 0; i < 50; i++) new Array(200_000).fill(i)
        const echoed = await promisify(execFile)('echo', ['hi'])
        return [await setTimeout(1, 1), (await readFile('other.mjs')).length, (await import('./other.mjs')).default, echoed.stdout]
      }`,
  })
  const { result } = await isomatrixJson(
    ['run', 'w.mjs', '--mode', 'os-fork,forkserver', '--workers', '2', '--iterations', '1'],
    { cwd },
  )
  expect(result.cells).toMatchObject(Array(2).fill({ outcome: 'passed', compared: true, stdout: 'bye\n'.repeat(3) }))
})

test('rich values arrive whole in every mode', async () => {
  const source = `module.exports = ({ random }) => ({ floats: Float32Array.of(random(), NaN), big: 2n ** 70n, map: new Map([[{ a: 1 }, new Set([NaN])]]) })`
  const { result } = await runSource(source, [
    '--mode',
    ['serial', ...CONCURRENT, ...LIFECYCLE].join(),
    '--workers',
    '2',
    '--iterations',
    '2',
  ])
  expect(result.cells).toMatchObject(Array(14).fill({ outcome: 'passed', compared: true, trials: { total: 1 } }))
})

test('one seed gives the same inputs, and each worker and call its own', async () => {
  const inputs = async (seed, mode) => {
    const source = `module.exports = (ctx) => ctx.metric('w' + ctx.worker, ctx.random())`
    const { byMode } = await runSource(source, [
      '--mode',
      mode,
      '--seed',
      seed,
      '--workers',
      '2',
      '--iterations',
      '3',
      '--no-compare',
    ])
    return [...byMode[mode].metrics.w0.values, ...byMode[mode].metrics.w1.values]
  }
  const first = await inputs('7', 'serial')
  expect(await inputs('7', 'random')).toEqual(first)
  expect(new Set([...first, ...(await inputs('8', 'serial'))]).size).toBe(12)
})

test('an interrupting mode is no fault itself, and does not hide one', async () => {
  const modes = ['--mode', 'terminate,exit-busy,worker-throw', '--workers', '2']
  const slow = await runSource(`module.exports = () => new Promise((resolve) => setTimeout(resolve, 40, 1))`, [
    ...modes,
    '--iterations',
    '50',
    '--no-compare',
  ])
  expect(
    slow.result.cells.map(({ outcome, workers }) => [outcome, workers.every(({ calls }) => calls > 0 && calls < 50)]),
  ).toEqual(Array(3).fill(['passed', true]))
  const wrong = await runSource(`module.exports = () => require('node:worker_threads').isMainThread`, modes)
  expect(wrong.result.cells.map(({ outcome }) => outcome)).toEqual(Array(3).fill('wrong-result'))
  const throwing = await runSource(`module.exports = ({ worker }) => { if (worker === 1) throw new Error('no') }`, [
    ...modes,
    '--no-compare',
  ])
  expect(throwing.result.cells.map(({ outcome, worker }) => [outcome, worker])).toEqual(Array(3).fill(['failed', 1]))
})
