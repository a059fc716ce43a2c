// Waits that are not deadlocks, each several times longer than it takes to call one.
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { expect, onTestFinished, test, vi } from 'vitest'
import { fixture, isomatrixJson, project } from '../../../support/cli.js'
import { FAULTS_ADDON, fault, runSource, SMALL } from '../../../support/containment.js'

const ONE = ['--workers', '1', '--iterations', '1', '--no-compare']
const LONG_WAIT = { timeout: 120_000 }

test('timers, sleeps and children', async () => {
  const { result } = await isomatrixJson([
    'run',
    fixture('waits/*.cjs'),
    '--mode',
    'serial,threads',
    ...ONE,
    '--jobs',
    '12',
  ])
  expect(result.cells.map(({ outcome }) => outcome)).toEqual(Array(12).fill('passed'))
})

/** Runs a workload that first creates `ready`, and calls `release` well after that. */
async function expectPassOnceReleased(body, release, env = {}) {
  const ready = join(project(), 'ready')
  const source = `const fs = require('node:fs'); module.exports = async () => { fs.writeFileSync(${JSON.stringify(ready)}, ''); ${body} }`
  const running = runSource(source, ['--mode', 'threads', ...ONE], { env })
  await vi.waitUntil(() => existsSync(ready), LONG_WAIT)
  await sleep(2000)
  await release()
  expect((await running).byMode.threads).toMatchObject({ outcome: 'passed' })
}

test('a socket', async () => {
  const server = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => server.close())
  await once(server, 'listening')
  const connected = once(server, 'connection')
  const body = `await new Promise((done) => require('node:net').connect(${server.address().port}, '127.0.0.1').on('close', done).resume())`
  await expectPassOnceReleased(body, async () => (await connected)[0].end())
})

test('a signal', async () => {
  const ready = join(project(), 'ready')
  const source = `module.exports = () => new Promise((done) => {
    process.once('SIGTERM', done)
    require('node:fs').writeFileSync(${JSON.stringify(ready)}, String(process.pid))
  })`
  const running = runSource(source, ['--mode', 'serial', ...ONE])
  await vi.waitUntil(() => existsSync(ready), LONG_WAIT)
  await sleep(2000)
  process.kill(Number(readFileSync(ready, 'utf8')), 'SIGTERM')
  expect((await running).byMode.serial).toMatchObject({ outcome: 'passed' })
})

test('a pipe', async () => {
  const pipe = join(project(), 'pipe')
  await execa('mkfifo', [pipe])
  await expectPassOnceReleased(`await fs.promises.readFile(${JSON.stringify(pipe)})`, () => writeFile(pipe, 'go'))
})

test('a lock that a process outside the cell holds', async () => {
  const env = { LOCK_FILE: join(project(), 'lock') }
  const holding = `const faults = require(${FAULTS_ADDON}); faults.lockShared(); console.log(); process.stdin.on('end', faults.unlockShared).resume()`
  const holder = execa(process.execPath, ['-e', holding], { env })
  await once(holder.stdout, 'data')
  await expectPassOnceReleased(`require(${FAULTS_ADDON}).lockShared()`, () => holder.stdin.end(), env)
  await holder
})

test('the same lock is a deadlock when only the cell can reach it', async () => {
  const source = `const faults = require(${FAULTS_ADDON})
    module.exports = ({ tmpDir }) => { process.env.LOCK_FILE = tmpDir + '/lock'; faults.lockShared(); faults.lockShared() }`
  expect((await runSource(source, ['--mode', 'serial', ...ONE])).byMode.serial.outcome).toBe('deadlocked')
})

test('a port that only holds the loop open is lingering, not a deadlock', async () => {
  const { result } = await runSource(
    `module.exports = () => { globalThis.kept = new MessageChannel(); kept.port1.onmessage = () => {} }`,
    ['--mode', 'serial,threads', ...SMALL],
  )
  expect(result.cells.map(({ outcome, message }) => [outcome, /MessagePort/.test(message)])).toEqual([
    ['lingered', true],
    ['lingered', true],
  ])
})

test('the kill timeout ends a spin that ignores SIGTERM', async () => {
  const { result } = await isomatrixJson(['run', fault('spin'), '--mode', 'serial', ...ONE, '--timeout', '2s'])
  expect(result.cells[0]).toMatchObject({ outcome: 'timed-out', message: expect.stringMatching(/timeout of 2 s/) })
})

test('SIGTERM comes before SIGKILL', async () => {
  const source = `process.on('SIGTERM', () => console.log('asked')); module.exports = () => new Promise((done) => setTimeout(done, 1e6))`
  const { byMode } = await runSource(source, ['--mode', 'serial', ...ONE, '--idle-timeout', '200ms'])
  expect(byMode.serial).toMatchObject({ outcome: 'timed-out', stdout: 'asked\n' })
})

test('heartbeats and pauses hold the idle timeout off while JavaScript is blocked', async () => {
  const block = 'const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);'
  const cwd = project({
    'silent.cjs': `${block} module.exports = () => block(1e6)`,
    'beating.cjs': `${block} module.exports = (ctx) => { for (let i = 0; i < 80; i++) { block(50); ctx.heartbeat() } }`,
    'paused.cjs': `${block} module.exports = (ctx) => ctx.pauseTimeout(async () => { await 0; block(4000) })`,
    'resumed.cjs': `${block} module.exports = (ctx) => { ctx.pauseTimeout(() => 1); block(1e6) }`,
  })
  const { result } = await isomatrixJson(
    ['run', '*.cjs', '--mode', 'threads', ...ONE, '--idle-timeout', '2s', '--jobs', '4'],
    { cwd },
  )
  const outcomes = Object.fromEntries(result.cells.map(({ workload, outcome }) => [workload, outcome]))
  expect(outcomes).toEqual({ silent: 'timed-out', beating: 'passed', paused: 'passed', resumed: 'timed-out' })
})
