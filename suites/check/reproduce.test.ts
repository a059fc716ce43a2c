import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { inlineWorkload } from '../../harness/diagnose/reproduce/inline.js'
import { runScript } from '../../harness/diagnose/reproduce/run-script.js'
import { showsSameFault } from '../../harness/diagnose/reproduce/same-fault.js'
import { FINISHED, reproductionScript } from '../../harness/diagnose/reproduce/script.js'
import { isomatrixJson, project } from '../support/cli.js'

const options = { node: process.execPath, env: {}, timeoutMs: 60_000, signal: new AbortController().signal }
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

const MODES = ['serial', 'threads', 'fork', 'spawn', 'main-first', 'sequential', 'reevaluate']
const INTERRUPTING = ['terminate', 'exit-busy', 'worker-throw']

test.for([...MODES, ...INTERRUPTING])(
  'the script for %s passes with healthy code, on the inputs of a trial',
  async (mode) => {
    const log = `(ctx) => require('node:fs').appendFileSync(process.env.LOG, [ctx.worker, ctx.iteration, ctx.random(), ctx.random()] + '\\n')`
    const cwd = project({ 'log.cjs': `module.exports = ${log}` })
    const [inTrial, inScript] = ['trial', 'script'].map((name) => ({ LOG: join(cwd, name) }))
    const inputs = ({ LOG }) => [...new Set(readFileSync(LOG, 'utf8').trim().split('\n'))].sort()
    // How far an interrupted worker gets is a matter of timing, but it always makes its first call.
    const iterations = INTERRUPTING.includes(mode) ? 1 : 2

    const flags = ['--mode', mode, '--workers', '2', '--iterations', `${iterations}`, '--seed', '41', '--no-compare']
    await isomatrixJson(['run', 'log.cjs', ...flags], { cwd, env: inTrial })
    const script = reproductionScript({ ...plan, mode, iterations, workload: `return ${log}` })
    const run = await runScript(script, {}, { ...options, env: inScript })
    expect(run).toMatchObject({ exitCode: 0, stderr: '', stdout: `${FINISHED}\n` })
    expect(inputs(inScript)).toEqual(inputs(inTrial))
  },
)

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
