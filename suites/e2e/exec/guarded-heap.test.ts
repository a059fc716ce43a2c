import { expect, test } from 'vitest'
import { fixture, isomatrix, isomatrixJson, project } from '../../support/cli.js'
import { callOf, execGuarded, findingFor, requireOf, testFaults } from './guarded-heap.js'
import { exec } from './support.js'

testFaults()

test('the addon that did the damage is named, and not the one that trips over it', async () => {
  const program = (damager) => ({
    'app.cjs': `const [a, b] = [${requireOf(damager)}, ${requireOf('damaged-by-another')}]
a.borrow(); b.open()
a.clear()
b.lookUp()`,
  })
  const plain = await exec(['node', 'app.cjs'], { cwd: project(program('damages-another')) })
  expect(plain.cell.culprit.binary).toBe(fixture('build/damaged-by-another.node'))
  const { findings } = await execGuarded(['node', 'app.cjs'], program('damages-another'))
  expect(findings).toMatchObject([
    { culprit: { binary: fixture('build/damages-another.node') }, callSite: { file: 'app.cjs', line: 3 } },
  ])
  expect((await execGuarded(['node', 'app.cjs'], program('damages-another-fixed'))).exitCode).toBe(0)
})

test("Node-API's async work waits for a collection, and the report has the line that queued it", async () => {
  const program = (addon) => ({ 'app.cjs': `const { sum } = ${requireOf(addon)}\nsum(Buffer.alloc(10, 1))` })
  const { findings, exitCode } = await execGuarded(['node', 'app.cjs'], program('collected-while-in-use'))
  expect(exitCode).not.toBe(0)
  expect(findings).toMatchObject([
    { cause: { code: 'collected-while-in-use' }, callSite: { file: 'app.cjs', line: 2 } },
  ])
  expect((await execGuarded(['node', 'app.cjs'], program('collected-while-in-use-fixed'))).exitCode).toBe(0)
})

test('what each worker loses is counted, with the function that made it', async () => {
  const losing = (addon) => `module.exports = () => ${requireOf(addon)}.memory()`
  const cwd = project({ 'leaks.cjs': losing('leak-per-worker'), 'twin.cjs': losing('leak-per-worker-fixed') })
  const flags = ['--mode', 'recycle', '--workers', '1', '--iterations', '1', '--no-compare', '--sanitizer', 'heap']
  const { result } = await isomatrixJson(['run', 'leaks.cjs', 'twin.cjs', ...flags], { cwd })
  expect(result.cells).toMatchObject([
    { message: expect.stringMatching(/^Each worker loses 1\d{6} bytes$/) },
    { outcome: 'passed' },
  ])
  expect(result.findings).toMatchObject([
    { signature: expect.stringMatching(/!memory$/), cause: { code: 'leak-per-worker' } },
  ])
})

const calling = (name, rest = '') => `const addon = ${requireOf('memory-faults')}\n${callOf(name)}\n${rest}`
const signalling = (
  signal,
) => `require('child_process').fork('child.cjs').on('message', function () { this.kill('${signal}') })
  .on('exit', (_, signal) => console.log(signal))`
const WAIT = "process.send('ready'); setInterval(() => {}, 1000)"

test.for(['loseReference', 'overflowKept'])('%s is found in a process that SIGTERM ends', async (name) => {
  const files = { 'app.cjs': signalling('SIGTERM'), 'child.cjs': calling(name, WAIT) }
  const { findings } = await execGuarded(['node', 'app.cjs'], files)
  expect(findings).toMatchObject([findingFor(name)])
})

test.for([
  ['SIGTERM', []],
  ['SIGKILL', expect.arrayContaining([expect.stringContaining('last check was not made in a process')])],
])('%s still ends a healthy process, and a check that it cut off is told', async ([signal, notices]) => {
  const files = { 'app.cjs': signalling(signal), 'child.cjs': calling('keep', WAIT) }
  const { exitCode, stdout, cell } = await execGuarded(['node', 'app.cjs'], files)
  expect([exitCode, stdout, cell.notices]).toEqual([0, signal, notices])
})

test("a terminated worker's leak is found, with its line, and its cache is none", async () => {
  const { findings, cell } = await execGuarded(['node', 'app.cjs'], {
    'app.cjs': "new (require('worker_threads').Worker)('./thread.cjs').on('message', function () { this.terminate() })",
    'thread.cjs': calling(
      'loseReference',
      `${callOf('keep')}; require('worker_threads').parentPort.postMessage(1); setInterval(() => {}, 1000)`,
    ),
  })
  expect(findings).toMatchObject([{ ...findingFor('loseReference'), callSite: { file: 'thread.cjs', line: 2 } }])
  expect(cell.message).toBe('Each call loses 1 napi_ref')
})

test('an addon that is opened with RTLD_DEEPBIND is guarded, and memory that it maps is said not to be', async () => {
  const file = JSON.stringify(fixture('build/memory-faults.node'))
  const { findings, cell } = await execGuarded(['node', 'app.cjs'], {
    'app.cjs': `const { RTLD_NOW, RTLD_DEEPBIND } = require('os').constants.dlopen
process.dlopen(module, ${file}, RTLD_NOW | RTLD_DEEPBIND)
module.exports.ownHeap()
module.exports.useAfterFree()`,
  })
  expect(findings).toMatchObject([findingFor('useAfterFree')])
  expect(cell.notices).toEqual([expect.stringContaining('memory-faults.node maps memory for itself')])
})

test.for([
  ['ulimit -v 20000000 && node app.cjs', 3, /its memory was not checked: its address space could not be reserved/],
  ['ulimit -v 20000000 && node app.cjs && exit 7', 7, /its memory was not checked/],
  ['true', 3, /started in no Node process/],
])('`%s` goes unguarded, and exits with %i', async ([script, code, said]) => {
  const { stderr, exitCode } = await execGuarded(['sh', '-c', script], { 'app.cjs': requireOf('memory-faults') })
  expect([exitCode, stderr.replace(/\s+/g, ' ')]).toEqual([code, expect.stringMatching(said)])
})

test('two sanitizers that each replace the allocator are refused', async () => {
  const { exitCode, stderr } = await isomatrix(['exec', '--sanitizer', 'heap,address', '--', 'node', '-v'], {
    cwd: project(),
  })
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('address and heap')])
})
