import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { inlineWorkload } from '../../../harness/diagnose/reproduce/inline.js'
import { runScript } from '../../../harness/diagnose/reproduce/run-script.js'
import { showsSameFault } from '../../../harness/diagnose/reproduce/same-fault.js'
import { FINISHED, reproductionScript } from '../../../harness/diagnose/reproduce/script.js'
import { currentRuntime } from '../../../harness/host/runtime/current.js'
import { MODE_NAMES, MODES } from '../../../harness/model/modes.js'
import { isomatrixJson, project } from '../../support/cli.js'

const options = { runtime: currentRuntime(), env: {}, timeoutMs: 60_000, signal: new AbortController().signal }
const plan = {
  heading: ['a\nthrow 1'],
  outcome: 'crashed',
  workers: 2,
  iterations: 2,
  binaries: [],
  seed: 41,
  trial: 0,
  takesContext: true,
}

const WITHOUT_SCRIPT = ['os-fork', 'forkserver', 'fork-after-parallel', 'random', 'stop-sweep']

test('a mode that plain Node cannot imitate gets no script', () => {
  expect(MODE_NAMES.filter((mode) => reproductionScript({ ...plan, mode, workload: '' }) === null)).toEqual(
    WITHOUT_SCRIPT,
  )
})

test.for(MODE_NAMES.filter((mode) => !WITHOUT_SCRIPT.includes(mode)))(
  'the script for %s passes with healthy code, on the inputs of a trial',
  async (mode) => {
    const log = `(ctx) => require('node:fs').appendFileSync(process.env.LOG, [ctx.worker, ctx.iteration, ctx.random(), ctx.random()] + '\\n')`
    const cwd = project({ 'log.cjs': `module.exports = ${log}` })
    const [inTrial, inScript] = ['trial', 'script'].map((name) => ({ LOG: join(project(), name) }))
    const inputs = ({ LOG }) => [...new Set(readFileSync(LOG, 'utf8').trim().split('\n'))].sort()
    // How far an interrupted worker gets is a matter of timing, but it always makes its first call.
    const iterations = MODES[mode].interrupts ? 1 : 2

    const flags = ['--mode', mode, '--workers', '2', '--iterations', `${iterations}`, '--seed', '41', '--no-compare']
    await isomatrixJson(['run', 'log.cjs', ...flags], { cwd, env: inTrial })
    const script = reproductionScript({ ...plan, mode, iterations, workload: `return ${log}` })
    const run = await runScript(script, {}, { ...options, env: inScript })
    expect(run).toMatchObject({ exitCode: 0, stderr: '', stdout: `${FINISHED}\n` })
    expect(inputs(inScript)).toEqual(inputs(inTrial))
  },
)

test.for([
  ['returns', "process.on('uncaughtException', () => {}); return () => {}", 0],
  ['throws', "process.on('uncaughtException', () => { throw new Error('again') }); return () => {}", 0],
  ['is absent, and the workload throws', "return () => { throw new Error('its own') }", 1],
])('the script for worker-throw ends as a trial does when the handler %s', async ([, workload, exitCode]) => {
  const run = await runScript(reproductionScript({ ...plan, mode: 'worker-throw', workload }), {}, options)
  expect(run).toMatchObject({ exitCode, stderr: exitCode === 0 ? '' : expect.stringContaining('its own') })
})

test('the script for handover lets a repeated call create its files again', async () => {
  const workload =
    "return (ctx) => require('node:fs').mkdirSync([ctx.tmpDir + '/', ctx.worker, ctx.iteration].join(''))"
  const script = reproductionScript({ ...plan, mode: 'handover', workload })
  expect(await runScript(script, {}, { ...options, env: { TMPDIR: project({}) } })).toMatchObject({ exitCode: 0 })
})

test.for(['threads', 'fork'])('the script for %s compares values with a serial run', async (mode) => {
  const confirms = async (workload) => {
    const script = reproductionScript({ ...plan, mode, outcome: 'wrong-result', workload })
    return showsSameFault({ outcome: 'wrong-result', faults: [], stderr: '' }, await runScript(script, {}, options))
  }
  expect(await confirms("return () => process.pid + '/' + require('node:worker_threads').threadId")).toBe(true)
  expect(await confirms('return (ctx) => ctx.random()')).toBe(false)
})

test('a TypeScript workload and its own files are inlined, and packages load only in the workers', async () => {
  const cwd = project({
    'node_modules/kite/package.json': '{ "exports": { "import": "./index.mjs" } }',
    'node_modules/kite/index.mjs': `import { isMainThread } from 'node:worker_threads'
      if (isMainThread) throw new Error('loaded on the main thread')
      export default 1; export const two = await 2`,
    'three.cjs': 'module.exports = 3',
    'sum.ts': `import one, { two as second } from 'kite'; import * as all from 'kite'; import three from './three.cjs'
      const sum: number = one + second + all.two + three
      export default () => console.log(\`sum\n\${sum}\`)`,
  })
  const target = { name: 'kite', specifier: 'kite', entry: '', resolveFrom: {} }
  const { body, needs } = await inlineWorkload({ name: 'sum', file: join(cwd, 'sum.ts') }, target)
  const run = await runScript(reproductionScript({ ...plan, mode: 'threads', workload: body }), needs, options)
  expect(run).toMatchObject({ exitCode: 0, stderr: '', stdout: expect.stringContaining('sum\n8') })
})

test.for([
  ['data and ignored code', 'local.mjs', true, ['data.json', 'local.mjs']],
  ['an ignored workload', 'sum.mjs', true, ['sum.mjs']],
  ['whatever git cannot answer for', 'other', false, ['data.json', 'local.mjs']],
])('a script loads %s from the project', async ([, ignored, isRepository, leftOut]) => {
  const cwd = project({
    '.gitignore': ignored,
    'data.json': '{ "one": 1001 }',
    'local.mjs': 'export const two = await 2002',
    'sum.mjs': `import data from './data.json' with { type: 'json' }; import { two } from './local.mjs'
      export default () => console.log(data.one + two)`,
  })
  if (isRepository) execFileSync('git', ['init', '--quiet'], { cwd })
  const target = { name: null, resolveFrom: {} }
  const { body, needs, leavesOut } = await inlineWorkload({ name: 'sum', file: join(cwd, 'sum.mjs') }, target)
  expect([leavesOut.map((file) => basename(file)), needs]).toEqual([leftOut, {}])
  expect(body).not.toMatch(/1001|2002/)
  const script = reproductionScript({ ...plan, mode: 'serial', workload: body })
  const run = await runScript(script, needs, { ...options, env: { PROJECT_FOLDER: process.cwd() } })
  expect(run).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('3003') })
})

test('a script that hangs is killed with its children', async () => {
  const marker = join(project(), 'pid')
  const controller = new AbortController()
  const script = `const { pid } = require('child_process').spawn('sleep', ['600'], { stdio: 'inherit' })
    require('fs').symlinkSync('/proc/' + pid + '/fd/1', ${JSON.stringify(marker)}); for (;;);`
  const running = runScript(script, {}, { ...options, signal: controller.signal })
  await vi.waitUntil(() => existsSync(marker), { timeout: 60_000 })
  controller.abort('SIGINT')
  await expect(running).rejects.toBe('SIGINT')
  expect(existsSync(marker)).toBe(false)
  expect(await runScript('for (;;);', {}, { ...options, timeoutMs: 100 })).toMatchObject({ timedOut: true })
})

const failed = { outcome: 'failed', message: 'Worker 1 threw: bad key 7', detail: 'TypeError: bad key 7\n    at x' }

test.for([
  [true, { outcome: 'crashed' }, { signal: 'SIGSEGV' }],
  [false, { outcome: 'crashed' }, { exitCode: 1, stderr: 'Error: Cannot find module' }],
  [false, { outcome: 'crashed' }, { signal: 'SIGKILL', timedOut: true }],
  [false, { outcome: 'crashed', stderr: 'terminate called after throwing' }, { signal: 'SIGSEGV' }],
  [true, { outcome: 'deadlocked' }, { signal: 'SIGKILL', timedOut: true }],
  [false, { outcome: 'deadlocked' }, { exitCode: 0, stdout: FINISHED }],
  [true, { outcome: 'failed', faults: [failed] }, { exitCode: 1, stderr: 'TypeError: bad key 9' }],
  [false, { outcome: 'failed', faults: [failed] }, { exitCode: 1, stderr: 'Error: ENOENT' }],
  [false, { outcome: 'wrong-result' }, { exitCode: 1, stderr: 'Error: ENOENT' }],
])('row %#: a script confirms the fault: %s', ([same, trial, run]) => {
  const blank = { exitCode: null, signal: null, timedOut: false, stdout: '', stderr: '' }
  expect(showsSameFault({ faults: [], stderr: '', ...trial }, { ...blank, ...run })).toBe(same)
})
