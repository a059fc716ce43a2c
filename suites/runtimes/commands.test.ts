// The commands of isomatrix, on Bun and Deno and started by them.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import { addonProject, checkJson, verdicts } from '../e2e/check/support.js'
import { WAYS_TO_LOAD } from '../e2e/check/ways-to-load.js'
import { CLI, isomatrix, isomatrixJson, project } from '../support/cli.js'
import { BUN, DENO, NODE_LABEL, RUNTIMES, saying } from './support.js'

const SMALL = ['--repeat=1', '--workers=1', '--iterations=1']
const NODE = `--runtime=${process.execPath}`
const CALLS = "const addon = require('addon')\nmodule.exports = () => addon.sum(1)"

describe.each(RUNTIMES)('on $name', ({ name, title, path, scriptFlags, flag, label }) => {
  test('isomatrix itself asks for Node', async () => {
    const { exitCode, stderr } = await execa(path, [...scriptFlags, CLI, 'doctor'], { cwd: project(), reject: false })
    expect([exitCode, stderr]).toEqual([2, saying(`was started by ${title}. Start it with Node.*--runtime ${name}`)])
  })

  test('exec refuses it as a runtime, and sees a crash when it is the command', async () => {
    const cwd = addonProject('faults', { 'main.cjs': "require('addon').segfault()" })
    const refused = await isomatrix(['exec', flag, '--', 'node', 'main.cjs'], { cwd })
    expect([refused.exitCode, refused.stderr]).toEqual([2, saying('Name it in the command')])
    const env = { BUN_ENABLE_CRASH_REPORTING: '0' }
    const { exitCode, stderr } = await isomatrix(['exec', '--', path, ...scriptFlags, 'main.cjs'], { cwd, env })
    expect([exitCode, stderr]).toEqual([1, saying(/Culprit: addon 1\.2\.3/)])
  })

  test('check ticks only the uses that were tested there', async () => {
    const cwd = addonProject('data-race-fixed', { 'w.cjs': CALLS })
    const { result } = await checkJson(cwd, ['addon', 'w.cjs', '--mode=fork', ...SMALL, flag])
    expect(result.check).toMatchObject({ callsTested: true, binaries: [saying(/addon\.node$/)] })
    expect(verdicts(result)).toMatchObject({ 'Child processes': 'no-faults-seen', 'Vitest forks': 'not-tested' })
  })

  test('a workload counts as a test of the target only if it got that very copy', async () => {
    const cwd = project({
      'node_modules/kite/index.js': 'exports.version = 1',
      'new/package.json': '{ "name": "kite", "type": "commonjs" }',
      'new/index.js': 'exports.version = 2',
      'ways/resolved.cjs': "module.exports = () => void require.resolve('kite')",
      ...WAYS_TO_LOAD,
    })
    const { result } = await checkJson(cwd, ['./new', 'ways/*', '--mode=threads', ...SMALL, flag])
    const cells = result.cells.filter(({ workload }) => workload !== 'load')
    const counts = (way) => !result.notices.join().includes(`"${way}" never loaded the target`)
    for (const { workload, metrics } of cells) expect.soft(counts(workload), workload).toBe(metrics.version?.min === 2)
    expect(['required', 'created'].map(counts)).toEqual([true, true])
  })

  test('a reproduction runs on the runtime that showed the fault', async () => {
    const workload = `const addon = require('addon')\nmodule.exports = () => process.versions.${name} && addon.segfault()`
    const cwd = addonProject('faults', { 'w.cjs': workload })
    const { result } = await checkJson(cwd, ['addon', 'w.cjs', '--mode=threads', ...SMALL, NODE, flag])
    const [{ reproduction }] = result.check.findings
    expect(reproduction).toMatchObject({ failures: reproduction.runs, runWith: expect.arrayContaining([path]) })
    expect(result.check.uses.find(({ id }) => id === 'worker-pool').detail).toMatch(new RegExp(`^on ${label}: `))
  })
})

test.for(['on', 'off'])("Deno's tests pass under exec with no permission given, and tracing %s", async (trace) => {
  const cwd = project({ 'deno.json': '{}', 'a_test.js': "Deno.test('nothing', () => {})" })
  const env = { ISOMATRIX_TRACE: trace, DENO_NO_UPDATE_CHECK: '1', NO_COLOR: '1' }
  const { exitCode, stdout } = await isomatrix(['exec', '--sanitizer=napi', '--', DENO.path, 'test'], { cwd, env })
  expect([exitCode, stdout]).toEqual([0, saying('1 passed')])
})

test('scan runs its cells on each runtime', async () => {
  const cwd = addonProject('data-race-fixed', { 'package.json': '{ "dependencies": { "addon": "1" } }' })
  const env = { ISOMATRIX_CACHE: join(cwd, '.cache') }
  const { result } = await isomatrixJson(['scan', '--mode=threads', BUN.flag, DENO.flag], { cwd, env })
  expect(result.cells.map(({ runtime, outcome }) => [runtime, outcome])).toEqual([
    [BUN.label, 'passed'],
    [DENO.label, 'passed'],
  ])
})

test('a package that one runtime cannot load is still scanned on the others', async () => {
  const cwd = addonProject('unloaded-code', {
    'package.json': '{ "dependencies": { "addon": "1" } }',
    'node_modules/addon/index.js': "if (process.versions.bun) throw new Error('no Bun')\nrequire('./addon.node')",
  })
  const env = { ISOMATRIX_CACHE: join(cwd, '.cache') }
  const args = ['scan', '--mode=sequential', BUN.flag, NODE, '--reporter=pretty=r.txt']
  const { exitCode, result } = await isomatrixJson(args, { cwd, env })
  expect([exitCode, ...result.cells.map(({ id, outcome }) => `${id} ${outcome}`)]).toEqual([
    1,
    `addon/serial/load@${BUN.label} failed`,
    `addon/sequential/load@${NODE_LABEL} crashed`,
  ])
  const report = readFileSync(join(cwd, 'r.txt'), 'utf8')
  expect(report).toContain(`Runtimes differ: addon 1.2.3 can be loaded on ${NODE_LABEL} but not on ${BUN.label}.`)
  expect(report).toMatch(/check addon --versions.*cannot be loaded on bun.*no Bun/s)
})

test('each report starts with where the runtimes differ, and a command is skipped', async () => {
  const cwd = project({
    'w.cjs': "module.exports = () => { if (process.versions.bun) throw new Error('no') }",
    'isomatrix.config.json': JSON.stringify({
      workloads: ['w.cjs'],
      commands: { tests: ['node', '--version'] },
      modes: ['serial'],
      runtimes: [process.execPath, BUN.path, DENO.path],
    }),
  })
  const reporters = ['pretty', 'markdown=r.md', 'html=r.html'].map((one) => `--reporter=${one}`)
  const { stdout } = await isomatrix(['run', ...SMALL, ...reporters], { cwd })
  const sentence = `Passes on ${NODE_LABEL} and ${DENO.label} but fails on ${BUN.label}: default/serial/w.`
  expect(stdout.split('\n')[0]).toBe(`Runtimes differ: ${sentence}`)
  expect(stdout).toMatch(/Not tested: default.command.tests@bun [\d.]+ Bun cannot stand in for a\s+command's node/)
  expect(readFileSync(join(cwd, 'r.md'), 'utf8').split('\n\n')[1].replaceAll('\\', '')).toContain(sentence)
  expect(readFileSync(join(cwd, 'r.html'), 'utf8').split('</header>')[0]).toContain(sentence)
})
