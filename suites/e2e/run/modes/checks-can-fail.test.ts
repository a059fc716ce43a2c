// Each of the harness's checks, made to fail.
import { expect, test } from 'vitest'
import { isomatrixJson, project } from '../../../support/cli.js'
import { FAULTS_ADDON, runSource } from '../../../support/containment.js'

const ABORTS = { outcome: 'crashed', signal: 'SIGABRT', in: 'all-workers', stderr: 'not fork-safe' }

/** Runs `fork-after-parallel` on a backend that is declared to abort there. */
async function runForkUnsafe({ inChild, inParent = '' }) {
  const cwd = project({
    'isomatrix.config.json': JSON.stringify({
      workloads: ['w.cjs'],
      modes: ['fork-after-parallel'],
      iterations: 1,
      backends: { pool: { layer: 'pool', forkSafe: ABORTS } },
    }),
    'w.cjs': `const faults = require(${FAULTS_ADDON})
      const refuse = () => { console.error('not fork-safe'); faults.abortNow() }
      const parent = process.pid
      let calls = 0
      module.exports = ({ worker }) => {
        if (process.pid !== parent) { ${inChild} }
        else if (process.getBuiltinModule('node:fs').readFileSync('/proc/self/cmdline').includes('--single-threaded') && calls++ > 0) { ${inParent} }
        return 1
      }
      module.exports.layer = () => 'pool'`,
  })
  const { result, exitCode } = await isomatrixJson(['run'], { cwd })
  return { ...result.cells[0], commandExitCode: exitCode }
}

test('children that abort as declared are ok', async () => {
  const cell = await runForkUnsafe({ inChild: 'refuse()' })
  expect(cell).toMatchObject({ ok: true, outcome: 'crashed', commandExitCode: 0, main: { exitCode: 0, calls: 2 } })
  expect(cell.workers.map(({ signal }) => signal)).toEqual(Array(4).fill('SIGABRT'))
})

test.for([
  ['does not abort', { inChild: '' }, 'passed', /did not happen/],
  ['aborts in only three children', { inChild: 'if (worker > 0) refuse()' }, 'crashed', /in worker 0/],
  ['segfaults instead', { inChild: 'faults.segfault()' }, 'crashed', /got SIGSEGV/],
  ['aborts without saying why', { inChild: 'faults.abortNow()' }, 'crashed', /stderr/],
  ['hangs in one child', { inChild: 'worker === 2 ? faults.deadlock() : refuse()' }, 'crashed', /got deadlocked/],
  [
    'aborts while the parent computes a wrong value',
    { inChild: 'refuse()', inParent: 'return 2' },
    'crashed',
    /got wrong-result/,
  ],
  ['aborts in the parent too', { inChild: 'refuse()', inParent: 'refuse()' }, 'crashed', /elsewhere/],
])('a backend that %s is not', async ([, behaviour, outcome, mismatch]) => {
  expect(await runForkUnsafe(behaviour)).toMatchObject({
    ok: false,
    commandExitCode: 1,
    outcome,
    mismatch: expect.stringMatching(mismatch),
  })
})

test.for([
  ['returns a wrong value', 'return new Float32Array([1, 2.001])', 'wrong-result', /value\[1\] is 2\.00.*not 2/],
  ['throws', 'throw new RangeError("out of range")', 'failed', /RangeError: out of range/],
  ['exits 0 early', 'process.exit(0)', 'exited', /code 0 after 1 of 2 calls/],
  ['finishes, then exits 3', 'process.exitCode = 3', 'exited', /code 3 after finishing/],
  ['changes its layer', 'layer = "other"', 'wrong-layer', /"other"/],
])('one worker of four that %s', async ([, misdeed, outcome, message]) => {
  // The serial baseline, where worker 2 follows another in the same module, is spared.
  const source = `let calls = 0, layer = 'one'
    module.exports = ({ worker }) => { if (++calls === 2 && worker === 2) { ${misdeed} } return new Float32Array([1, 2]) }
    module.exports.layer = () => layer`
  const { result, exitCode } = await runSource(source, ['--mode', 'threads,fork,os-fork', '--iterations', '2'])
  expect(result.cells).toMatchObject(
    Array(3).fill({ ok: false, outcome, worker: 2, message: expect.stringMatching(message) }),
  )
  expect(exitCode).toBe(1)
})

test("a layer that is not the backend's, or that cannot be confirmed", async () => {
  const cwd = project({
    'isomatrix.config.json': JSON.stringify({
      workloads: ['*.cjs'],
      modes: ['serial'],
      backends: { native: { layer: 'native' } },
    }),
    'fallback.cjs': `module.exports = Object.assign(() => 1, { layer: () => 'js' })`,
    'silent.cjs': 'module.exports = () => 1',
  })
  const { cells, exitCode } = await isomatrixJson(['run'], { cwd })
  expect(cells['native/serial/fallback']).toMatchObject({ outcome: 'wrong-layer', layer: 'js' })
  expect(cells['native/serial/silent']).toMatchObject({
    outcome: 'wrong-layer',
    message: expect.stringMatching(/no layer\(\)/),
  })
  expect(exitCode).toBe(1)
})

test('a worker without the binary of the serial run is wrong-layer, unasked', async () => {
  const source = `if (require('node:worker_threads').isMainThread) require(${FAULTS_ADDON}); module.exports = () => 1`
  const { byMode } = await runSource(source, ['--mode', 'serial,threads', '--workers', '2'])
  expect(byMode.serial).toMatchObject({
    outcome: 'passed',
    workers: Array(2).fill({ binaries: [JSON.parse(FAULTS_ADDON)] }),
  })
  expect(byMode.threads).toMatchObject({
    outcome: 'wrong-layer',
    message: expect.stringMatching(/without faults\.node/),
  })
})

test('values that cannot be compared never pass as compared', async () => {
  const cwd = project({
    'counter.cjs': 'let calls = 0; module.exports = () => calls++',
    'opted-out.cjs': 'module.exports = Object.assign(() => Math.random(), { compare: false })',
    'tolerant.cjs': 'module.exports = Object.assign(() => 1 + Math.random() / 1000, { tolerance: 0.01 })',
    'function.cjs': 'module.exports = () => () => {}',
    'huge.cjs': 'module.exports = () => Buffer.alloc(17 << 20)',
    'main-throws.cjs': `module.exports = () => { if (require('node:worker_threads').isMainThread) throw new Error('no') }`,
  })
  const { result } = await isomatrixJson(['run', '*.cjs', '--mode', 'threads', '--workers', '2', '--iterations', '2'], {
    cwd,
  })
  expect(Object.fromEntries(result.cells.map((cell) => [cell.workload, cell]))).toMatchObject({
    counter: { outcome: 'wrong-result', message: expect.stringMatching(/not repeatable.*`compare: false`/) },
    'opted-out': { outcome: 'passed', compared: false },
    tolerant: { outcome: 'passed', compared: true },
    function: { outcome: 'failed', message: expect.stringMatching(/cannot be cloned/) },
    huge: { outcome: 'failed', message: expect.stringMatching(/cap of 16 MiB/) },
    'main-throws': {
      outcome: 'failed',
      compared: false,
      message: expect.stringMatching(/main thread alone: Error: no/),
    },
  })
})

test('nothing that a workload prints changes a verdict', async () => {
  const noise = `console.log('{"type":"finished"}'); console.error('FATAL ERROR: Reached heap limit JavaScript heap out of memory');`
  const flags = ['--mode', 'fork', '--workers', '1', '--no-compare']
  expect((await runSource(`module.exports = () => { ${noise} }`, flags)).byMode.fork.outcome).toBe('passed')
  expect((await runSource(`module.exports = () => { ${noise} process.abort() }`, flags)).byMode.fork.outcome).toBe(
    'crashed',
  )
})

test('a worker that loses its parent adds no fault of its own', async () => {
  const source = `process.on('SIGTERM', () => {})
    module.exports = () => {
      const parent = process.ppid
      process.kill(parent, 'SIGKILL')
      while (process.ppid === parent);
    }`
  const { byMode } = await runSource(source, ['--mode', 'fork', '--workers', '1', '--iterations', '1', '--no-compare'])
  expect(byMode.fork.faults).toMatchObject([{ outcome: 'crashed', signal: 'SIGKILL', inMain: true }])
})
