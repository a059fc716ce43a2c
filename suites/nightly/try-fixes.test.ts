// `exec --try-fixes` on faults that are rare, under real runners, and on published packages.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { registry } from '../e2e/check/registry.js'
import { CRASHES, contentsOf, FIXED, kite, MOCHA, projectWithKite, tryFixes } from '../e2e/exec/fix-cases.js'
import { projectWith } from '../support/addon-project.js'
import { cleanEnv, project } from '../support/cli.js'
import { unloadable } from '../support/unloadable.js'

test('luck is no fix, for a fault that strikes one run in five', async () => {
  // Each version counts its runs outside the project, and has its first fault after so many.
  const counters = project()
  const rare = (first) =>
    kite(`const fs = require('fs'), file = ${JSON.stringify(join(counters, `${first}`))}
      fs.appendFileSync(file, '.')
      const run = fs.statSync(file).size
      if (run >= ${first} && run % 5 === 0) exports.fly = faults.segfault`)
  const app = await projectWithKite(
    { '1.0.0': rare(5), '1.0.1': rare(20), '1.0.2': FIXED },
    { 'main.js': "require('kite').fly()" },
  )
  const { finding } = await tryFixes(app, ['node', 'main.js'])
  expect(finding.fixSearch).toMatchObject({ rate: { failed: 5, of: 25 }, needed: 54 })
  expect(finding.fixSearch.attempts).toMatchObject([
    { title: 'kite 1.0.2', verdict: 'works', tried: { failed: 0, of: 54 } },
    { title: 'kite 1.0.1', verdict: 'same-fault', tried: { failed: 1, of: 20 } },
  ])
})

const FLIES = "(kite.supported ? test : test.skip)('flies', () => kite.fly())"
const SKIPS = kite('exports.supported = false')

test.each([
  [
    'Vitest',
    ['node', 'node_modules/vitest/vitest.mjs', 'run'],
    `import { test } from 'vitest'; import kite from 'kite'; ${FLIES}`,
    SKIPS,
  ],
  ['Jest', ['node', 'node_modules/jest/bin/jest.js'], `const kite = require('kite'); ${FLIES}`, SKIPS],
  ['node:test', ['node', '--test'], `const { test } = require('node:test'), kite = require('kite'); ${FLIES}`, SKIPS],
  ['plain Node', ['node', 'a.test.js'], "require('kite').fly()", kite('process.exit(0)')],
])('under %s, a version that skips the test is no fix', async (_, command, code, skips) => {
  const app = await projectWithKite({ '1.0.0': CRASHES, '1.0.1': skips, '1.0.2': FIXED }, { 'a.test.js': code })
  const { verdicts } = await tryFixes(app, command)
  expect(verdicts).toEqual({ 'kite 1.0.1': 'fewer-tests', 'kite 1.0.2': 'works' })
})

test('an older version in the declared range comes before a newer one beyond it', async () => {
  const versions = { '0.9.0': FIXED, '1.0.0': CRASHES, '2.0.0': FIXED }
  const app = await projectWithKite(versions, { 'main.js': "require('kite').fly()" }, { range: '<2' })
  const before = contentsOf(app.cwd)
  const { finding } = await tryFixes(app, ['node', 'main.js'])
  expect(finding.fixes.map(({ lines }) => lines)).toEqual([['npm install --save-exact kite@0.9.0']])
  // Only an older version helps, so the maintainer has a regression to hear of.
  expect(finding.fixSearch.bugReport).not.toBeNull()
  expect(contentsOf(app.cwd)).toEqual(before)
})

test('a version that needs its install script is tried only with --allow-scripts', async () => {
  const built = {
    ...FIXED,
    'index.js': "require('./built')\nexports.fly = () => {}",
    'install.js': "require('fs').writeFileSync('built.js', '')",
  }
  const app = await projectWithKite({ '1.0.0': CRASHES, '1.0.1': built }, { 'main.js': "require('kite').fly()" })
  expect((await tryFixes(app, ['node', 'main.js'])).verdicts['kite 1.0.1']).toBe('not-tried')
  expect((await tryFixes(app, ['node', 'main.js'], ['--allow-scripts'])).verdicts['kite 1.0.1']).toBe('works')
})

test('a version that passes only because it was not built is no fix', async () => {
  const optional = {
    ...CRASHES,
    'index.js':
      "exports.fly = require('fs').existsSync(__dirname + '/built') ? require('./kite.node').segfault : () => {}",
    'install.js': "require('fs').writeFileSync('built', '')",
  }
  const app = await projectWithKite({ '1.0.0': CRASHES, '1.0.1': optional }, { 'main.js': "require('kite').fly()" })
  expect((await tryFixes(app, ['node', 'main.js'])).verdicts['kite 1.0.1']).toBe('not-tried')
})

test('the versions of a package that is only suspected are tried too, but no older one', async () => {
  const clean = kite('', 'bad-input')
  const versions = { '0.9.0': clean, '1.0.0': kite('exports.fly = faults.hooks', 'bad-input'), '2.0.0': clean }
  const app = await projectWithKite(versions, { 'main.js': "require('kite').fly(1)" }, { range: '<2' })
  const { finding, verdicts } = await tryFixes(app, ['node', 'main.js'])
  expect(finding).toMatchObject({ culprit: null, blame: { suspects: [{ package: 'kite' }] } })
  expect(verdicts).toEqual({ 'another Node': 'not-tried', 'kite 2.0.0': 'works' })
  expect(finding.fixSearch.attempts.at(-1).detail).toContain('may only have moved')
})

test("a fresh install does not stand for the advice to install a system's library", async () => {
  const broken = readFileSync(join(unloadable('without its library', 'plain'), 'node_modules/fast/a.node'))
  const app = await projectWithKite({ '1.0.0': { ...FIXED, 'kite.node': broken } }, { 'main.js': "require('kite')" })
  const { finding, verdicts } = await tryFixes(app, ['node', 'main.js'])
  expect(verdicts).toEqual({ 'a newer kite': 'not-tried' })
  expect(finding.fixes).toMatchObject([{ text: expect.stringContaining('libanswer.so.1'), tried: null }])
})

test('a binary that needs more static TLS gets it', async () => {
  const app = { cwd: unloadable('with much static TLS', 'misworded'), env: (await registry()).env }
  expect((await tryFixes(app, ['node', 'main.cjs'])).verdicts.GLIBC_TUNABLES).toBe('works')
})

test("no version of a private package is fetched, since the registry's may be a stranger's", async () => {
  const options = { fields: { '1.0.0': { private: true } } }
  const app = await projectWithKite(
    { '1.0.0': CRASHES, '1.0.1': FIXED },
    { 'main.js': "require('kite').fly()" },
    options,
  )
  app.requests.length = 0
  expect((await tryFixes(app, ['node', 'main.js'])).verdicts['another copy of kite']).toBe('not-tried')
  expect(app.requests.filter((url) => !url.startsWith('/node-'))).toEqual([])
})

test('a forced exit that skips a crash is labelled as hiding it', async () => {
  const late =
    "it('passes', () => { process.on('beforeExit', () => require('kite').fly()); process.on('exit', () => {}) })"
  const app = await projectWithKite({ '1.0.0': kite('exports.fly = faults.deadlock') }, { 'test/a.js': late })
  const { verdicts, finding } = await tryFixes(app, MOCHA)
  expect(verdicts['--exit']).toBe('hides')
  expect(finding.fixes[0]).toMatchObject({ hides: true, text: expect.stringContaining('hides the fault') })
  expect(finding.fixSearch.bugReport).not.toBeNull()
})

test.each([
  [
    'a worker',
    `new (require('node:worker_threads').Worker)("require('kit').nests(10000)", { eval: true })`,
    'stackSizeMb: 64',
  ],
  ['the main thread', "require('kit').nests(20000)", 'ulimit -s 65500'],
])('%s gets the stack that it needs', async (_, main, title) => {
  const app = { cwd: projectWith('bad-input', { 'main.js': main }), env: (await registry()).env }
  const { verdicts, finding } = await tryFixes(app, ['node', 'main.js'])
  expect(verdicts[title]).toBe('works')
  expect(finding.fixes.filter(({ kind }) => kind === 'setting')).toMatchObject([{ confirmed: true }])
})

const VITEST = 'node node_modules/vitest/vitest.mjs run'

test.each([
  ['the command', `${VITEST} --pool threads`, {}],
  ['a script', 'npm test', { 'package.json': JSON.stringify({ scripts: { test: `${VITEST} --pool=threads` } }) }],
  ['the config', VITEST, { 'vitest.config.mts': "export default async () => ({ test: { pool: 'threads' } })" }],
])('the pool is changed in %s', async (_, command, files) => {
  const tests = { 'a.test.mjs': "import { test } from 'vitest'; import 'kit'; test('loads', () => {})" }
  const app = {
    cwd: projectWith('unloaded-code', { ...tests, ...files }),
    env: { ...(await registry()).env, VITEST: '' },
  }
  const before = contentsOf(app.cwd)
  const { verdicts } = await tryFixes(app, command.split(' '))
  expect(verdicts['child processes in place of worker threads']).toBe('works')
  expect(contentsOf(app.cwd)).toMatchObject(before)
})

async function installed(dependencies, files, flags = []) {
  const cwd = project({ 'package.json': JSON.stringify({ name: 'app', dependencies }), ...files })
  await execa('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund', ...flags], { cwd })
  return { cwd, env: { VITEST: '' } }
}

const shell = (line, { cwd }) =>
  execa('sh', ['-c', line], { cwd, env: cleanEnv({ VITEST: '' }), extendEnv: false, reject: false })

test("lightningcss under Vitest's threads gets the pool and the first clean version", async () => {
  const app = await installed(
    { lightningcss: '1.29.1', vitest: '3.2.4' },
    {
      'vitest.config.ts': "export default { test: { pool: 'threads' } }",
      'a.test.mjs': "import { test } from 'vitest'; import 'lightningcss'; test('loads', () => {})",
    },
  )
  const { finding } = await tryFixes(app, ['vitest', 'run'])
  const lines = finding.fixes.flatMap((fix) => (fix.confirmed ? fix.lines : []))
  expect(lines.slice(0, 2)).toEqual(['npm install --save-exact lightningcss@1.30.1', "test: { pool: 'forks' },"])
  expect(lines[2]).toBe("NODE_OPTIONS='--require=lightningcss' npx vitest run")
  expect((await shell(lines[2], app)).exitCode).toBe(0)
  await shell(lines[0], app)
  expect((await shell('npx vitest run', app)).exitCode).toBe(0)
})

test("a fresh install brings rollup's missing binary", async () => {
  const files = { 'a.test.mjs': "import { test } from 'vitest'; test('nothing', () => {})" }
  const app = await installed({ vitest: '1.6.1', rollup: '4.71.1' }, files, ['--omit=optional'])
  const [fix] = (await tryFixes(app, ['vitest', 'run'])).finding.fixes
  expect(fix).toMatchObject({ kind: 'install', confirmed: true })
  await shell(fix.command, app)
  expect((await shell('npx vitest run', app)).exitCode).toBe(0)
})
