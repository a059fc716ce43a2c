// One real trial of each fixture, and what is read from it. The nightly suite of this name runs whole checks.
import { describe, expect, test } from 'vitest'
import { escapedError } from '../../../harness/diagnose/corruption.js'
import { cleanupStepIn } from '../../../harness/host/runtime/node-symbols.js'
import { isomatrixJson } from '../../support/cli.js'
import { addonProject, checkJson } from './support.js'
import { projectOf, TEARDOWN_CASES } from './teardown-cases.js'

const FOUR = ['teardown-order', 'freed-shared-state', 'held-open', 'memory-error']

async function resultOf(cwd, { mode, flags = [] }) {
  const repeat = mode === 'terminate' ? ['--repeat', '3'] : []
  const args = ['run', 'calls.cjs', '--mode', mode, '--workers', '2', '--no-compare', ...repeat, ...flags]
  return (await isomatrixJson(args, { cwd })).result
}

describe.for(TEARDOWN_CASES)('$binary', (entry) => {
  const { cause, says } = entry

  test(`is ${cause}, from one trial of a binary without symbols`, async () => {
    const { findings } = await resultOf(await projectOf(entry, { strip: true }), entry)
    expect(findings).toMatchObject([{ cause: { code: cause, evidence: expect.stringMatching(says) } }])
    expect(findings[0].cause.workaround).not.toBeNull()
    expect(findings[0].cause.evidence).not.toContain('as well')
  })

  test('passes when it is fixed', async () => {
    expect((await resultOf(await projectOf(entry, { fixed: true }), entry)).cells[0].outcome).toBe('passed')
  })
})

test.for([
  { binary: 'not-context-aware', mode: 'main-first' },
  { binary: 'unloaded-code', mode: 'sequential' },
  { binary: 'shared-handle', calls: 'shared-handle', mode: 'threads' },
  { binary: 'throw-during-teardown', calls: 'throw-during-teardown', mode: 'terminate' },
  { binary: 'teardown-deadlock', calls: 'teardown-deadlock', mode: 'terminate' },
])('none of the four causes fits $binary', async (entry) => {
  const { ok, findings } = await resultOf(await projectOf(entry), entry)
  expect(ok).toBe(false)
  const said = findings.map(({ cause }) => `${cause?.code} ${cause?.evidence}`).join()
  expect(FOUR.filter((code) => said.includes(code))).toEqual([])
})

test('a worker that holds the process is named with its line, and not held against a mode that ends it', async () => {
  const cwd = addonProject('held-open-fixed', {
    'node_modules/addon/index.js': `const { Worker } = require('node:worker_threads')
      new Worker('', { eval: true })
      new Worker("require('node:worker_threads').parentPort.on('message', () => {})", { eval: true })`,
    'calls.cjs': "require('addon')\nmodule.exports = () => 1",
  })
  const flags = ['--workload', 'calls', '--workers', '1', '--repeat', '1']
  const { cells } = await checkJson(cwd, ['addon', 'calls.cjs', '--mode', 'worker-throw', ...flags])
  expect(cells['default/worker-throw/calls'].outcome).toBe('passed')
  const { code, evidence } = (await resultOf(cwd, { mode: 'serial' })).findings[0].cause
  expect(code).toBe('held-open')
  expect(evidence).toMatch(/kept alive by 1 worker of addon 1\.2\.3 started at index\.js:3\.$/)
})

test.for([
  ['finalizer', ['node_napi_env__::DeleteMe', 'node::CleanupQueue::Drain', 'node::Environment::RunCleanup']],
  ['cleanup hook', ['node::CleanupQueue::Drain', 'node::Environment::RunCleanup']],
  // A completion that Node still delivers, and a finalizer that the collector asked for.
  [null, ['uv__work_done', 'uv_run', 'node::Environment::CleanupHandles', 'node::Environment::RunCleanup']],
  [null, ['v8impl::Reference::Finalize', 'uv_run', 'node::worker::Worker::Run']],
])("row %#: Node's cleanup step is %s", ([step, names]) => {
  expect(cleanupStepIn(names.map((name) => ({ function: name })))).toBe(step)
})

test("a panic is an escaped error only if it is about a stopping worker's status", () => {
  const panic = (left) => `thread 'a' panicked at src/sys.rs:80:5:\nassertion failed\n  left: ${left}\n right: Ok\n`
  expect(escapedError(panic('PendingException'))).toBe(
    'panicked at src/sys.rs:80:5: assertion failed left: PendingException',
  )
  expect(escapedError(panic('InvalidArg'))).toBeNull()
})
