import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { project } from '../../support/cli.js'
import { registry } from './registry.js'
import { addonProject, check, checkJson, verdicts } from './support.js'

const ONCE = ['--mode', 'serial', '--repeat', '1']
const REQUIRE_BINARY = "import { createRequire } from 'node:module'\ncreateRequire(import.meta.url)('./addon.node')\n"

test.for([
  { form: 'a subpath', target: 'addon/sub', exports: { './sub': './index.js' } },
  { form: 'an ESM-only package', target: 'addon', exports: { import: './index.mjs' } },
  { form: 'a folder', target: './node_modules/addon', exports: { import: './index.mjs' } },
  { form: 'a .node file', target: 'node_modules/addon/addon.node' },
])('$form is loaded', async ({ target, exports }) => {
  const cwd = addonProject('data-race-fixed', {
    'node_modules/addon/package.json': JSON.stringify({ name: 'addon', exports }),
    'node_modules/addon/index.mjs': `${REQUIRE_BINARY}await null\n`,
  })
  const { exitCode, result } = await checkJson(cwd, [target, '--workload', 'load', ...ONCE])
  expect(result.check).toMatchObject({ binaries: [join(cwd, 'node_modules/addon/addon.node')], callsTested: false })
  expect(exitCode).toBe(0)
})

test.for(['', 'await null'])('an ES module is skipped in reevaluate, not failed (%s)', async (lastLine) => {
  const cwd = addonProject('data-race-fixed', {
    'node_modules/addon/package.json': '{ "exports": { "import": "./index.mjs" } }',
    'node_modules/addon/index.mjs': REQUIRE_BINARY + lastLine,
  })
  const { cells } = await checkJson(cwd, ['addon', '--mode', 'reevaluate'])
  expect(cells['default/reevaluate/load']).toMatchObject({
    outcome: 'skipped',
    message: expect.stringContaining('ES module'),
  })
})

test('a wrapper that patches its binary is evaluated-twice', async () => {
  const cwd = addonProject('data-race-fixed', {
    'node_modules/addon/index.js': "Object.defineProperty(require('./addon.node'), 'extra', { value: () => {} })",
  })
  const { result } = await checkJson(cwd, ['addon', '--mode', 'reevaluate', '--jobs', '1'])
  expect(result.check.findings).toMatchObject([
    { cause: { code: 'evaluated-twice' }, reproduction: { failures: 5, runs: 5 } },
  ])
  expect(verdicts(result).Jest).toBe('faults')
})

test('the report says what was not tested: calls, and native code', async () => {
  const cwd = project({ 'node_modules/plain/index.js': 'exports.one = 1' })
  const { exitCode, stdout } = await check(cwd, ['plain', ...ONCE])
  expect(stdout).toContain('no native code')
  expect(stdout).toContain('calls were not tested')
  expect(stdout).toMatch(/^- Vitest threads, .*: not tested$/m)
  expect(stdout).toMatch(/^The check could not test the calls of .*\.$/m)
  expect(exitCode).toBe(3)
})

test.for([
  { args: ['absent'], says: /"absent" is not installed.*absent@latest/ },
  { args: ['./absent'], says: /There is nothing at/ },
  { args: ['notes.txt'], says: /not a \.node file/ },
  { args: ['junk.node'], says: /cannot be loaded.*(?:file too short|invalid ELF)/ },
  { args: ['throws'], says: /cannot be loaded.*no binding for this platform/ },
  { args: ['unbuilt'], says: /Build the package first/ },
  { args: ['plain', 'typo.cjs'], says: /typo\.cjs cannot be loaded.*plian/ },
  { args: ['plain', 'load.cjs'], says: /its own workload named "load"/ },
  { args: ['plain', '--with', 'other@1.0.0'], says: /--with installs beside/ },
  { args: ['plain', '--expect', 'notes.txt'], says: /written by --record/ },
  { args: ['plain', '--record', 'notes.txt'], says: /written by --record/ },
  { args: ['plain', '--record', 'absent/faults.json'], says: /Cannot write/ },
])('check $args gets one message and exit code 2', async ({ args, says }) => {
  const cwd = project({
    'notes.txt': 'mine',
    'junk.node': 'junk',
    'load.cjs': 'module.exports = () => 1',
    'typo.cjs': "require('plian')",
    'node_modules/plain/index.js': '',
    'node_modules/throws/index.js': "throw new Error('no binding for this platform')",
    'node_modules/unbuilt/package.json': '{ "main": "dist/index.js" }',
  })
  const { exitCode, stdout, stderr } = await check(cwd, args)
  expect(stderr).toMatch(says)
  expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: '' })
  expect(readFileSync(join(cwd, 'notes.txt'), 'utf8')).toBe('mine')
})

test('name@version is cached, runs scripts only if allowed, and is what workloads import', async () => {
  const { env } = await registry()
  const cwd = project({
    'node_modules/kite/index.js': 'exports.version = 1',
    'esm.mjs': "import kite from 'kite'\nexport default (ctx) => ctx.metric('seen', kite.version + kite.built / 2)",
    'cjs.cjs':
      "const kite = require('kite')\nmodule.exports = (ctx) => ctx.metric('seen', kite.version + kite.built / 2)",
  })
  const seen = async (...args) => {
    const { cells, stderr } = await checkJson(cwd, [...args, 'esm.mjs', 'cjs.cjs', ...ONCE], env)
    const values = ['esm', 'cjs'].map((name) => cells[`default/serial/${name}`].metrics.seen.max)
    return { values, installed: stderr.includes('Installing') }
  }
  expect(await seen('kite@latest')).toEqual({ values: [2, 2], installed: true })
  expect(await seen('kite@2.0.0')).toEqual({ values: [2, 2], installed: false })
  expect(await seen('kite@2.0.0', '--allow-scripts')).toEqual({ values: [2.5, 2.5], installed: true })

  const before = readdirSync(join(cwd, '.cache/packages'))
  const missing = await check(cwd, ['kite@9.9.9'], env)
  expect(missing.stderr).toContain('Check the name and the version')
  expect(missing.exitCode).toBe(2)
  expect(readdirSync(join(cwd, '.cache/packages'))).toEqual(before)
})

test('recorded faults pass, and a new one still fails', async () => {
  const cwd = addonProject('not-context-aware')
  const args = ['addon', '--workload', 'load', '--mode', 'main-first', '--repeat', '1', '--workers', '1']
  expect((await check(cwd, [...args, '--record', 'faults.json'])).exitCode).toBe(1)
  expect(JSON.parse(readFileSync(join(cwd, 'faults.json'), 'utf8')).faults).toEqual([
    { signature: 'second-load addon', package: 'addon', needs: 'worker-thread', cause: 'not-context-aware' },
  ])

  const known = await checkJson(cwd, [...args, '--expect', 'faults.json'])
  expect(known.exitCode).toBe(0)
  expect(known.result.check.uses.map(({ verdict }) => verdict)).toContain('faults')

  const worse =
    "if (!require('worker_threads').isMainThread) process.kill(process.pid, 'SIGSEGV')\nrequire('./addon.node')"
  writeFileSync(join(cwd, 'node_modules/addon/index.js'), worse)
  const fresh = await checkJson(cwd, [...args, '--expect', 'faults.json'])
  expect(fresh.cells['default/main-first/load']).toMatchObject({ ok: false, outcome: 'crashed' })
  expect(fresh.exitCode).toBe(1)
})
