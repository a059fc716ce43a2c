// The sweep on published addons. The first run downloads them.
import { expect, test } from 'vitest'
import { checkCase } from '../e2e/check/real-addons.js'
import { addonProject, checkJson, fixtureText } from '../e2e/check/support.js'
import { isomatrixJson } from '../support/cli.js'

const options = { timeout: 15 * 60_000 }
const SWEEP = ['--mode', 'stop-sweep']
const check = (spec, flags) => checkCase({ package: spec, workload: `${spec.split('@')[0]}.cjs` }, flags)
const sweepsOf = ({ result }) => result.cells.filter(({ mode }) => mode === 'stop-sweep')

test("a default check finds keccak 3.0.3's fault in 20 sweeps of 20", options, async () => {
  const { exitCode, result, cells } = await check('keccak@3.0.3')
  const id = 'default/stop-sweep/keccak'
  expect(cells[id].cause).toMatchObject({ code: 'throw-during-teardown', condition: 'call-in-flight' })
  expect(cells['default/terminate/keccak'].trials.total).toBeLessThanOrEqual(6)
  expect(exitCode).toBe(1)

  // Without --mode, each sweep has the budget of a default check.
  const again = await check('keccak@3.0.3', ['--workload', 'keccak', '--for', 'vitest-threads', '--repeat', '20'])
  expect(again.cells[id].trials).toMatchObject({ total: 20, unexpected: 20, conditions: { 'call-in-flight': 20 } })
  const replayed = await isomatrixJson(['replay', result.folder, id, '--repeat', '5'])
  expect(replayed.cells[id].trials).toMatchObject({ total: 5, unexpected: 5 })
})

test("bufferutil 4.0.9's assertion while loading is reported, and fails only with --strict", options, async () => {
  const { exitCode, result, cells } = await check('bufferutil@4.0.9')
  expect(result.check.findings).toMatchObject([
    { cause: { code: 'unchecked-status', condition: 'stopped-while-loading' } },
  ])
  expect(cells['default/stop-sweep/bufferutil'].outcome).toBe('passed')
  expect(exitCode).toBe(0)
  expect((await check('bufferutil@4.0.9', [...SWEEP, '--strict'])).exitCode).toBe(1)
})

test.for(['msgpackr@1.11.5', 'lightningcss@1.30.1'])('%s is clean at every site', options, async (spec) => {
  const run = await check(spec, [...SWEEP, '--strict'])
  expect(sweepsOf(run).map(({ outcome }) => outcome)).toEqual(['passed', 'passed'])
  for (const { sweep } of sweepsOf(run)) expect(sweep.sites).toMatchObject({ fatal: 0, cut: 0 })
  expect(run.exitCode).toBe(0)
})

test('an addon that uses V8 directly is not swept, and keeps its random trials', options, async () => {
  const entry = { package: 'blake2@5.0.1', workload: 'blake2.cjs', needsInstallScripts: true }
  const { cells } = await checkCase(entry, ['--workload', 'blake2', '--for', 'vitest-threads'])
  const message = expect.stringMatching(/could be stopped at a Node-API call: .* uses V8 directly/)
  expect(cells['default/stop-sweep/blake2']).toMatchObject({ outcome: 'skipped', message })
  expect(cells['default/terminate/blake2'].trials.total).toBe(20)
})

test('one mistake in loading and in calls is one finding, which fails for the calls', options, async () => {
  const cwd = addonProject('unchecked-status', { 'calls.cjs': fixtureText('causes/unchecked-status.cjs') })
  const args = ['addon', 'calls.cjs', ...SWEEP, '--workload', 'calls']
  const { exitCode, result } = await checkJson(cwd, args, { ASSERT_WHILE_LOADING: '1' })
  expect(result.check.findings.map(({ cause }) => [cause.code, cause.condition])).toEqual([
    ['unchecked-status', 'call-in-flight'],
  ])
  expect(new Set(result.cells[0].faults.map(({ condition }) => condition))).toEqual(
    new Set(['call-in-flight', 'stopped-while-loading']),
  )
  expect(exitCode).toBe(1)
})
