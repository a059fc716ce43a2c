import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrix, project } from '../../support/cli.js'
import { sandbox } from '../../support/containment.js'
import { registry } from '../check/registry.js'
import { CRASHES, contentsOf, FIXED, kite, MOCHA, projectWithKite, startTrying, tryFixes } from './fix-cases.js'
import { exec, FAULTS, reader } from './support.js'

/** With no package of the name that is asked for, so that nothing can be fetched. */
const offline = async (files, env = {}) => ({
  cwd: project({ 'package.json': '{}', ...files }),
  env: { ...(await registry()).env, ISOMATRIX_CACHE: project(), ...env },
})

test('a version that skips a test, crashes in another way or is deprecated is no fix', async () => {
  const versions = {
    '1.0.0': CRASHES,
    '1.0.1': kite('exports.supported = false'),
    '1.0.2': kite('exports.fly = faults.abortNow'),
    '1.0.3': FIXED,
    '1.0.4': FIXED,
  }
  const tests = `const kite = require('kit'); it('adds', () => {}); (kite.supported ? it : it.skip)('flies', () => kite.fly())`
  const app = await projectWithKite(versions, { 'test/a.js': tests }, { fields: { '1.0.3': { deprecated: 'no' } } })
  // The tests reach it through another package, in a copy of the project, where that package would be a link.
  mkdirSync(join(app.cwd, 'node_modules/kit'))
  writeFileSync(
    join(app.cwd, 'node_modules/kit/package.json'),
    '{"name":"kit","version":"1.0.0","dependencies":{"kite":"1"}}',
  )
  writeFileSync(join(app.cwd, 'node_modules/kit/index.js'), "module.exports = require('kite')")
  writeFileSync(join(app.cwd, 'package.json'), '{ "name": "app", "dependencies": { "kit": "1" } }')
  const before = contentsOf(app.cwd)

  const run = await tryFixes({ ...app, env: { ...app.env, ISOMATRIX_VIEW: 'copy' } }, MOCHA)
  expect(run.verdicts).toEqual({ 'kite 1.0.1': 'fewer-tests', 'kite 1.0.2': 'other-fault', 'kite 1.0.4': 'works' })
  expect(run.finding.fixSearch).toMatchObject({ rate: { failed: 5, of: 5 }, needed: 6, bugReport: null })
  expect(run.finding.fixes).toMatchObject([
    { kind: 'upgrade', lines: ['"overrides": { "kite": "1.0.4" }'], tried: { failed: 0, of: 6 }, confirmed: true },
  ])
  expect(run.stderr).toContain('kite 1.0.1: not all tests ran')
  expect(run.exitCode).toBe(1)
  expect(contentsOf(app.cwd)).toEqual(before)
})

test('with no fix, it writes a bug report with the fewest test files and no secret', async () => {
  const secret = 'sk-8f3Kq92LmZx71Vb0'
  // Only the project's files hold these.
  const [password, key, printed] = ['correct horse', 'rk_9fQ2mZp71LxV04bTq8Kc', 'Zq81-from-dotenv']
  const app = await offline(
    {
      '.env': `DB_PASSWORD=${printed}`,
      'test/a.js': `const password = '${password}'; String('${key}')
        console.error(require('fs').readFileSync('.env', 'utf8').slice(12), password)
        it('arms', () => { globalThis.armed = '${secret}' })`,
      'test/b.js': "it('is idle', () => {})",
      'test/c.js': `it('fires', () => { if (globalThis.armed) ${FAULTS}.segfault() })`,
    },
    { API_TOKEN: secret },
  )
  const mocha = join(import.meta.dirname, '../../../node_modules/mocha/bin/mocha.js')
  const { finding, result, stderr, verdicts } = await tryFixes(app, ['node', mocha])
  expect(verdicts).toEqual({ 'another Node': 'not-tried' })
  expect(stderr).toContain('Fixes tried: none works.')
  expect(finding.fixSearch.testFiles).toEqual(['test/a.js', 'test/c.js'])
  const report = readFileSync(join(result.folder, finding.fixSearch.bugReport), 'utf8')
  for (const part of ['write_to_nowhere', process.versions.node, "it('fires'", '<secret:API_TOKEN>'])
    expect(report).toContain(part)
  for (const part of [secret, password, key, printed, 'is idle']) expect(report).not.toContain(part)
})

test('Ctrl-C and the end of the budget each report what is known', async () => {
  // It crashes in the project itself, and waits in a view, which has a temporary folder of its own.
  const script = `if (process.env.ISOMATRIX_OUTER_COMMANDS) setInterval(() => {}, 1000); else ${FAULTS}.segfault()`
  const app = await offline({ 'main.js': script })
  const { child, finished } = startTrying(app, ['node', 'main.js'])
  await reader(child.stderr).until('Measuring')
  child.kill('SIGINT')
  const late = await tryFixes(app, ['node', 'main.js'], ['--duration', '1s'])
  expect((await finished).finding.fixSearch).toMatchObject({ stopped: 'interrupt', attempts: [] })
  expect(late.finding.fixSearch).toMatchObject({ stopped: 'budget', attempts: [] })
  expect(late.stderr).toContain('raise --duration')
})

test('a plain exec that sees a fault ends by suggesting it', async () => {
  const cwd = project({ 'main.js': `${FAULTS}.segfault()` })
  const { stderr } = await exec(['node', 'main.js'], { cwd, flags: ['--timeout', '1m', '--record', 'known.json'] })
  expect(stderr.split('\n').at(-2)).toMatch(/: npx isomatrix exec --try-fixes --timeout 1m -- node main\.js$/)
  const known = await exec(['node', 'main.js'], { cwd, flags: ['--expect', 'known.json'] })
  expect(known.stderr).not.toContain('--try-fixes')
})

test('--runtime node@24 installs the newest Node in that range', async () => {
  const node = (version) => ({ 'bin/node': `#!/bin/sh\necho v${version}` })
  const numbers = ['24.1.0', '24.2.0', '25.0.0']
  const { env } = await registry({
    name: `node-linux-${process.arch}`,
    versions: Object.fromEntries(numbers.map((version) => [version, node(version)])),
    fields: Object.fromEntries(numbers.map((version) => [version, { bin: { node: 'bin/node' } }])),
  })
  const run = (runtime) =>
    isomatrix(['exec', '--runtime', runtime, '--', 'node', '-v'], { env: { ...env, ISOMATRIX_CACHE: project() } })
  expect(await run('node@24')).toMatchObject({ stdout: 'v24.2.0', exitCode: 0 })
  expect(await run('node@newest')).toMatchObject({
    stderr: expect.stringContaining('needs a version or a range'),
    exitCode: 2,
  })
})

test.for(['', 'copy'])('the first runs change no file of the project either, with the view %j', async (view) => {
  const script = "require('fs').writeFileSync('data.txt', 'lost'); console.log('ran')"
  const { cwd, env } = await offline({ 'data.txt': 'kept', 'app.cjs': script }, { ISOMATRIX_VIEW: view })
  const run = await isomatrix(['exec', '--try-fixes', '--repeat', '1', '--', 'node', 'app.cjs'], { cwd, env })
  expect([run.exitCode, run.stdout, readFileSync(join(cwd, 'data.txt'), 'utf8')]).toEqual([0, 'ran', 'kept'])
})

test('a daemon of the first runs ends with its view', async () => {
  const box = sandbox()
  const { cwd, env } = await offline({}, box.env)
  const command = ['sh', '-c', 'setsid sleep 60 >/dev/null 2>&1 &']
  const { stderr } = await isomatrix(['exec', '--try-fixes', '--repeat', '1', '--', ...command], { cwd, env })
  expect([box.processes(), stderr]).toEqual([[], expect.stringContaining('left running was ended: sleep')])
})
