// Ordinary things that workloads do, which must not trip the harness.
import { expect, test } from 'vitest'
import { runSource, SMALL } from '../../../support/containment.js'

const outcomes = ({ result }) => result.cells.map(({ outcome, message }) => message ?? outcome)

test('a workload can hand process.execArgv to its own Worker, and every process keeps the flags', async () => {
  const source = `const { Worker } = require('node:worker_threads')
    require('node:assert').ok(require('node:fs').readFileSync('/proc/self/cmdline').includes('--no-memory-reducer'))
    module.exports = () => require('node:events').once(new Worker('', { eval: true, execArgv: process.execArgv }), 'exit')`
  const run = await runSource(source, ['--mode', 'serial,threads,fork,spawn', ...SMALL])
  expect(outcomes(run)).toEqual(Array(4).fill('passed'))
})

test('fake timers do not set off the idle timeout', async () => {
  const source = `const sleep = require('node:util').promisify(setTimeout)
    globalThis.setTimeout = globalThis.setImmediate = () => {}
    process.hrtime = Object.assign(() => [0, 0], { bigint: () => 0n })
    module.exports = () => sleep(300)`
  const run = await runSource(source, ['--mode', 'threads', '--idle-timeout', '20s', ...SMALL])
  expect(outcomes(run)).toEqual(['passed'])
  expect(run.byMode.threads.workers[0].callsEndedMs).toBeGreaterThan(0)
})

test('a workload may post anything to its parent', async () => {
  const source = `const { parentPort } = require('node:worker_threads')
    module.exports = () => { for (const news of ['hello', { ready: true }, null]) parentPort.postMessage(news) }`
  expect(outcomes(await runSource(source, ['--mode', 'threads', ...SMALL]))).toEqual(['passed'])
})

test("an error's stack has the workload's frames and none of the harness's", async () => {
  const source = `function inner() { throw new Error('here') }
    module.exports = function outer() { inner() }`
  const { result } = await runSource(source, ['--mode', 'serial,threads,fork', ...SMALL])
  expect(result.cells.map(({ faults }) => faults[0].detail)).toEqual(
    Array(3).fill(expect.stringMatching(/^Error: here\n +at inner .*w\.cjs:1.*\n +at .*outer .*w\.cjs:2.*$/)),
  )
})

test('a worker that is still quitting when exit-busy ends the process has exited', async () => {
  const source = `module.exports = ({ worker }) => {
      if (worker === 0) return new Promise(poll)
      if (calls++ === 0) return
      process.on('exit', () => { require('node:fs').writeFileSync(mark, ''); Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) })
      process.exit(3)
    }
    let calls = 0
    const mark = require('node:os').tmpdir() + '/quitting'
    const poll = (resolve) => require('node:fs').existsSync(mark) ? resolve() : setTimeout(poll, 5, resolve)`
  const { byMode } = await runSource(source, ['--mode', 'exit-busy', ...SMALL])
  expect(byMode['exit-busy']).toMatchObject({ outcome: 'exited', worker: 1, exitCode: 3 })
})

test('values that clone as {} get a notice, and others none', async () => {
  const flags = ['--mode', 'serial', '--workers', '1', '--iterations', '1']
  const hidden = await runSource('module.exports = () => new (class { #pid = process.pid })()', flags)
  const plain = await runSource('module.exports = () => []', flags)
  expect(hidden.stdout).toContain('comparing them shows nothing')
  expect(plain.stdout).not.toContain('comparing them shows nothing')
  expect(plain.byMode.serial.compared).toBe(true)
})
