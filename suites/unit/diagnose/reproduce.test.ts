import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { writeTree } from '../../../harness/diagnose/reproduce/file-tree.js'
import { setUpLines } from '../../../harness/diagnose/reproduce/heading.js'
import { inlineWorkload } from '../../../harness/diagnose/reproduce/inline.js'
import { reproductionScript } from '../../../harness/diagnose/reproduce/script.js'
import { writeStandIns } from '../../../harness/diagnose/reproduce/stand-ins.js'
import { MODE_NAMES, MODES } from '../../../harness/model/modes.js'
import { fixture, isomatrixJson, project } from '../../support/cli.js'

/** Runs a script as its reader would, in a folder that has only what it needs. */
async function runScript(script, needs = {}, env = {}) {
  const cwd = project()
  await writeTree(cwd, { ...needs, 'bug.cjs': script })
  return execa(process.execPath, ['bug.cjs'], { cwd, env: { TMPDIR: cwd, ...env }, reject: false })
}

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
    const run = await runScript(script, {}, inScript)
    expect(run).toMatchObject({ exitCode: 0, stderr: '', stdout: '{"finished":true}' })
    expect(inputs(inScript)).toEqual(inputs(inTrial))
  },
)

test.for([
  ['returns', "process.on('uncaughtException', () => {}); return () => {}", 0],
  ['throws', "process.on('uncaughtException', () => { throw new Error('again') }); return () => {}", 0],
  ['is absent, and the workload throws', "return () => { throw new Error('its own') }", 1],
])('the script for worker-throw ends as a trial does when the handler %s', async ([, workload, exitCode]) => {
  const run = await runScript(reproductionScript({ ...plan, mode: 'worker-throw', workload }))
  expect(run).toMatchObject({ exitCode, stderr: exitCode === 0 ? '' : expect.stringContaining('its own') })
})

test('the script for handover lets a repeated call create its files again', async () => {
  const workload =
    "return (ctx) => require('node:fs').mkdirSync([ctx.tmpDir + '/', ctx.worker, ctx.iteration].join(''))"
  const script = reproductionScript({ ...plan, mode: 'handover', workload })
  expect(await runScript(script)).toMatchObject({ exitCode: 0 })
})

test.for(['threads', 'fork'])('the script for %s compares values with a serial run', async (mode) => {
  const confirms = async (workload) => {
    const script = reproductionScript({ ...plan, mode, outcome: 'wrong-result', workload })
    return (await runScript(script)).stderr.includes('{"fault":"wrong-result"')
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
  const run = await runScript(reproductionScript({ ...plan, mode: 'threads', workload: body }), needs)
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
  const run = await runScript(script, needs, { PROJECT_FOLDER: process.cwd() })
  expect(run).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('3003') })
})

test.for(['threads', 'realm'])(
  "the script for %s loads the user's own package from the project, with no link",
  async (mode) => {
    const cwd = project({
      'kite/package.json': '{ "name": "kite", "exports": { "./tail": "./lib/tail.cjs" } }',
      'kite/lib/tail.cjs': 'exports.length = 4004',
      'node_modules/.keep': '',
      'fly.mjs': "import { length } from 'kite/tail'; export default () => console.log(length)",
    })
    symlinkSync(join(cwd, 'kite'), join(cwd, 'node_modules/kite'))
    const { body, needs } = await inlineWorkload(
      { name: 'fly', file: join(cwd, 'fly.mjs') },
      { name: null, resolveFrom: {} },
    )
    expect(needs).toEqual({})
    expect(body).not.toContain('4004')
    const run = await runScript(
      reproductionScript({ ...plan, mode, workload: body }),
      {},
      { PROJECT_FOLDER: process.cwd() },
    )
    expect(run).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('4004') })
  },
)

test.for([
  ['the public registry', 'https://registry.npmjs.org/kite/-/kite-1.0.0.tgz', true],
  ['the place of a public one', 'https://registry.npmjs.org/kite/-/kite-0.2.0.tgz', false],
  ['a private registry', 'https://npm.example.com/kite/-/kite-1.0.0.tgz', false],
  ['git', 'git+ssh://git@example.com/kite.git', false],
  ['an unknown place', undefined, false],
])('a script gives an install command only for a public package: one from %s', ([, resolved, isGiven]) => {
  const cwd = project({
    'node_modules/kite/package.json': '{ "name": "kite", "version": "1.0.0" }',
    'node_modules/.package-lock.json': JSON.stringify({ packages: { 'node_modules/kite': { resolved } } }),
  })
  const needs = { 'node_modules/kite': { link: join(cwd, 'node_modules/kite') } }
  const [line] = setUpLines({ needs, holds: [], leavesOut: [] }, false)
  expect(line).toContain('kite@1.0.0')
  expect(line.includes('npm install')).toBe(isGiven)
})

test('scripts run in a folder outside the project, from which no link leads to its files', async () => {
  const cwd = project({
    'node_modules/kite/package.json': '{ "exports": { ".": { "import": "./index.mjs" }, "./tail": "./tail.cjs" } }',
    'node_modules/kite/index.mjs': 'export default 1; export const two = await 2',
    'node_modules/kite/tail.cjs': 'exports.length = 4',
    'node_modules/kite/.env': 'copied with a file: dependency',
    'a.mjs': "import one, { two } from 'kite'; export default () => console.log(one + two)",
    'b.cjs': `const binary = require(${JSON.stringify(fixture('build/faults.node'))})
      module.exports = () => console.log(require('kite/tail').length, typeof binary.segfault)`,
  })
  const folder = join(project({ 'package.json': '{ "type": "module" }' }), 'reproductions')
  for (const name of ['a.mjs', 'b.cjs']) {
    const { body, needs } = await inlineWorkload({ name, file: join(cwd, name) }, { name: null, resolveFrom: {} })
    await writeStandIns(folder, needs)
    writeFileSync(join(folder, `${name}.cjs`), reproductionScript({ ...plan, mode: 'threads', workload: body }))
  }
  const printed = async (name) => (await execa(process.execPath, [join(folder, `${name}.cjs`)])).stdout.split('\n')
  expect(await printed('a.mjs')).toContain('3')
  expect(await printed('b.cjs')).toContain('4 function')
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
  expect(files.filter((file) => file.isSymbolicLink() || /^\.env$|\.node$/.test(file.name))).toEqual([])
})
