// `--for`, recorded faults, `realm` and `terminate-idle`, with real processes.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrixJson, project } from '../../support/cli.js'
import { addonProject, check, checkJson, fixtureText } from './support.js'

const SMALL = ['--repeat', '1', '--workers', '1', '--iterations', '1']

test('a crash at exit fails the check for child processes, and is hidden in Vitest forks', async () => {
  const calls =
    "const addon = require('addon')\nmodule.exports = () => process.on('exit', () => process.send && process.kill(process.pid, 'SIGSEGV')) && addon.sum(1)"
  const cwd = addonProject('data-race-fixed', { 'calls.cjs': calls })
  const args = ['addon', 'calls.cjs', '--mode', 'fork', '--workload', 'calls', ...SMALL, '--for']
  const hidden = await checkJson(cwd, [...args, 'vitest-forks'])
  expect(hidden.result.cells).toMatchObject([{ ok: true, outcome: 'crashed', excused: expect.stringMatching('--for') }])
  expect(hidden.result.check.uses).toMatchObject([
    { id: 'vitest-forks', verdict: 'no-faults-seen', detail: expect.stringContaining('hidden') },
  ])
  expect(hidden.exitCode).toBe(0)
  expect((await check(cwd, [...args, 'child-process'])).exitCode).toBe(1)
})

test('an unknown use is refused, with the nearest', async () => {
  const { exitCode, stderr } = await check(project(), ['absent', '--for', 'vitest-thread'])
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('Did you mean "vitest-threads"?')])
})

test('a file of format 2 excuses its faults and no others, and a newer format is refused', async () => {
  const sample = fixtureText('records/known-faults-2/known-faults.json')
  const cwd = addonProject('not-context-aware')
  const checkWith = (text) => {
    writeFileSync(join(cwd, 'k.json'), text)
    return check(cwd, ['addon', '--workload', 'load', '--mode', 'main-first', ...SMALL, '--expect', 'k.json'])
  }
  expect((await checkWith(sample)).exitCode).toBe(0)
  expect((await checkWith(sample.replace('"failed"', '"exited"'))).exitCode).toBe(1)
  expect(await checkWith(sample.replace(': 2,', ': 4,'))).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching('newer isomatrix'),
  })
})

test('terminate-idle ends a worker that an open handle would keep alive', async () => {
  const held = "module.exports = () => { if (require('node:worker_threads').threadId) setInterval(() => {}, 1000) }"
  const cwd = project({ 'held.cjs': held })
  const { result } = await isomatrixJson(['run', 'held.cjs', '--mode', 'terminate-idle', ...SMALL], { cwd })
  expect(result.cells).toMatchObject([{ outcome: 'passed', workers: [{ calls: 1, exitCode: 1 }] }])
})

test("realm blames no package for a workload's own strict assertion, but fails on a real difference", async () => {
  const asserts = (expected) =>
    `module.exports = () => require('node:assert').deepStrictEqual(structuredClone([1]), [${expected}])`
  const cwd = project({ 'same.cjs': asserts(1), 'other.cjs': asserts(2) })
  const { cells } = await isomatrixJson(['run', '*.cjs', '--mode', 'realm', '--no-compare', ...SMALL], { cwd })
  expect(cells['default/realm/same']).toMatchObject({
    outcome: 'skipped',
    message: expect.stringMatching('prototypes'),
  })
  expect(cells['default/realm/other'].outcome).toBe('failed')
})

test('a check resumes with its recorded timeout, though its serial run is now slower', async () => {
  const calls =
    "require('addon')\nmodule.exports = () => new Promise((done) => setTimeout(done, process.env.DELAY ?? 0))"
  const cwd = addonProject('faults', { 'calls.cjs': calls })
  const args = ['check', 'addon', 'calls.cjs', '--mode', 'serial', '--workload', 'calls', ...SMALL, '--out', 'out']
  const first = await isomatrixJson(args, { cwd })
  const resumed = await isomatrixJson([...args, '--resume'], { cwd, env: { DELAY: '1500' } })
  expect(resumed.result.cells).toEqual(first.result.cells)
})
