import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { withSearchOffered } from '../../../harness/packages/versions/offer.js'
import { isomatrix, project } from '../../support/cli.js'
import { registry } from './registry.js'
import { check, checkJson } from './support.js'

const FAULTY = { 'index.js': "if (!require('node:worker_threads').isMainThread) throw new Error('main thread only')" }
const SMALL = ['--mode', 'threads', '--workers', '1', '--iterations', '1']

test("the search follows the installed copy's fault through the registry in the project's .npmrc", async () => {
  const fallback = await registry()
  const versions = { '1.0.0': FAULTY, '1.1.0': null, '1.2.0': { 'index.js': '' }, '1.3.0-beta.1': FAULTY }
  const { host } = await registry({ name: '@acme/kite', versions })
  const cwd = project({
    'package.json': '{}',
    '.npmrc': `@acme:registry=http://${host}/\n`,
    'node_modules/@acme/kite/package.json': '{ "name": "@acme/kite", "version": "1.0.0" }',
    'node_modules/@acme/kite/index.js': FAULTY['index.js'],
  })
  const reporters = ['pretty', 'junit', 'markdown', 'github', 'html']
  const { exitCode, result } = await checkJson(cwd, ['@acme/kite', '--versions', '^1', ...SMALL], fallback.env)
  expect(result.check).toMatchObject({
    firstFaulty: '1.0.0',
    firstClean: '1.2.0',
    versions: [
      { version: '1.0.0', verdict: 'faults' },
      { version: '1.1.0', verdict: 'not-tested', detail: expect.stringContaining('cannot install') },
      { version: '1.2.0', verdict: 'no-faults-seen' },
    ],
  })
  expect(exitCode).toBe(1)
  expect(fallback.requests).toEqual([])
  await isomatrix(['report', result.folder, ...reporters.flatMap((name) => ['--reporter', `${name}=${name}`])], { cwd })
  for (const name of reporters) expect(readFileSync(join(cwd, name), 'utf8'), name).toContain('upgrade to 1.2.0')
})

test('a range in which no version installs does not pass, though the installed copy is clean', async () => {
  const { env } = await registry({ name: 'kite', versions: { '1.1.0': null, '2.0.0': { 'index.js': '' } } })
  const cwd = project({
    'package.json': '{}',
    'node_modules/kite/package.json': '{ "name": "kite", "version": "2.0.0" }',
    'node_modules/kite/index.js': '',
  })
  const { exitCode, result } = await checkJson(cwd, ['kite', '--versions', '^1', ...SMALL], env)
  expect([exitCode, result.check.versions]).toMatchObject([3, [{ version: '1.1.0', verdict: 'not-tested' }]])
})

test.for([
  [['kite@1.0.0', '--versions', '1'], 'name without a version'],
  [['.', '--versions', '1'], '"." is not one'],
  [['kite', '--versions', 'newest'], 'takes a range'],
  [['kite', '--versions', '1', '--record', 'known.json'], '--record is about the check of one version'],
])('%j is refused', async ([args, message]) => {
  expect(await check(project(), args)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) })
})

test('a version that the shipped workload does not fit is not called clean', async () => {
  const { env } = await registry({ name: 'bcrypt', versions: { '99.0.0': { 'index.js': '' } } })
  const cwd = project({
    'node_modules/bcrypt/package.json': '{ "name": "bcrypt", "version": "99.0.0" }',
    'node_modules/bcrypt/index.js': '',
  })
  const { result } = await checkJson(cwd, ['bcrypt', '--versions', '*', '--repeat', '1', ...SMALL], env)
  expect(result.check).toMatchObject({
    firstClean: null,
    versions: [{ verdict: 'not-tested', detail: expect.stringContaining('not 99.0.0') }],
  })
})

test('a deprecated version is never recommended, and a crash at load is a fault', async () => {
  const crashes = { 'index.js': "process.kill(process.pid, 'SIGSEGV'); for (;;);" }
  const versions = { '1.0.0': crashes, '1.1.0': { 'index.js': '' }, '1.2.0': { 'index.js': '' } }
  const { env } = await registry({ versions, fields: { '1.1.0': { deprecated: 'Do not use' } } })
  const { exitCode, result } = await checkJson(project(), ['kite', '--versions', '*', '--repeat', '1', ...SMALL], env)
  expect([exitCode, result.check]).toMatchObject([
    1,
    { firstFaulty: '1.0.0', firstClean: '1.2.0', versionSearch: { isUpgrade: true } },
  ])
  expect(result.notices).toContain('Deprecated versions were left out of the search: 1.1.0.')
})

const installed = (manifest = {}) => ({
  'node_modules/kite/package.json': JSON.stringify({ name: 'kite', version: '2.0.0', ...manifest }),
  'node_modules/kite/index.js': 'exports.isOurs = true',
})
const asking = (spec) => ({ 'package.json': JSON.stringify({ dependencies: { kite: spec } }) })

test.for([
  ['through "git+ssh:"', { ...installed(), ...asking('git+ssh://git@example.invalid/kite.git') }],
  ['through git or a folder', { ...installed(), ...asking('acme/kite') }],
  ['through "file:"', asking('file:../kite.tgz')],
  ['an alias of @acme/kite', installed({ name: '@acme/kite' })],
  ['private', installed({ private: true })],
  ["the project's own", { 'package.json': '{ "name": "kite" }' }],
])('no registry hears of a package that is %s', async ([why, files]) => {
  const { env, requests } = await registry()
  const run = await check(project(files), ['kite', '--versions', '*'], env)
  expect([run.exitCode, run.stderr, requests]).toEqual([2, expect.stringContaining(why), []])
})

test.for([
  ['index.js differs', installed()],
  ['does not have the installed version, 3.0.0', installed({ version: '3.0.0' })],
])("a stranger's package of the same name is not run: %s", async ([why, files]) => {
  const marker = join(project(), 'ran')
  const { env } = await registry({
    files: { 'index.js': `require('fs').writeFileSync(${JSON.stringify(marker)}, '')` },
  })
  const run = await check(project({ ...files, ...asking('*') }), ['kite', '--versions', '*', ...SMALL], env)
  expect([run.exitCode, run.stderr, existsSync(marker)]).toEqual([2, expect.stringContaining(why), false])
})

test('the search that a check suggests asks the same question', () => {
  const request = { workloads: [], companions: [], uses: ['jest'], strict: true, overrides: {} }
  const target = { folder: '/app/node_modules/kite', specifier: 'kite', version: '1.0.0' }
  const result = { check: { findings: [{}] }, findings: [{}], cells: [{ ok: false }] }
  const { check } = withSearchOffered(result, { request, target, cells: [{ runtime: { path: '/bin/bun' } }] })
  expect(check.versionsArguments.join(' ')).toBe('kite --for jest --strict --runtime /bin/bun --versions >=1.0.0')
})
