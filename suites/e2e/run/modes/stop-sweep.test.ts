import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { FULL_BUDGETS } from '../../../../harness/model/sweep.js'
import { resolveConfig } from '../../../../harness/plan/config/resolve.js'
import { cellsOf } from '../../../../harness/plan/matrix/build.js'
import { createTrialRunner } from '../../../../harness/trial/runner.js'
import { isomatrixJson } from '../../../support/cli.js'
import { letCellsWrite } from '../../../support/view.js'
import { addonProject, checkJson, fixtureText } from '../../check/support.js'

const ID = 'default/stop-sweep/calls'
const EVERYWHERE = fixtureText('causes/unchecked-everywhere.cjs')
const ONE_CALL = fixtureText('causes/unchecked-status.cjs')
const NOTHING = { terminations: 0, exits: 0, fatal: 0 }
const inCalls = (budget) => ({
  budgets: { 'call-in-flight': { ...FULL_BUDGETS['call-in-flight'], ...budget }, 'stopped-while-loading': NOTHING },
})

/** Gives a function that runs one sweep with its options. */
async function sweeperOf(binary, calls) {
  const workloads = [join(addonProject(binary, { 'calls.cjs': calls }), 'calls.cjs')]
  const [cell] = cellsOf(await resolveConfig({ workloads, modes: ['stop-sweep'], iterations: 2 }, { env: {} }))
  const runner = createTrialRunner()
  onTestFinished(() => runner.close())
  return (sweep, changes) => runner.run({ ...cell, sweep, ...changes }, 0)
}

/** Such as `napi_call_function tell call-in-flight SIGABRT`. */
const summaryOf = ({ failedCall, condition, signal }) =>
  `${failedCall.name} ${/!(\w+)/.exec(failedCall.frames[0])[1]} ${condition} ${signal}`

test('it finds the fault in each kind of callback, says so in every report, and a replay hits the same sites', async () => {
  const cwd = addonProject('unchecked-status', { 'calls.cjs': EVERYWHERE })
  const options = { cwd, env: { ASSERT_WHILE_LOADING: '1' } }
  const formats = ['pretty', 'markdown', 'html', 'junit', 'github']
  const reporters = formats.flatMap((format) => ['--reporter', `${format}=${format}.out`])
  const { exitCode, result, cells } = await isomatrixJson(
    ['run', 'calls.cjs', '--mode', 'stop-sweep', ...reporters],
    options,
  )
  const { sweep, trials } = cells[ID]
  expect(sweep.faults.map(summaryOf).sort()).toEqual([
    'napi_call_function complete call-in-flight SIGSEGV',
    'napi_call_function tell call-in-flight SIGABRT',
    'napi_get_named_property set_up_once call-in-flight SIGABRT',
    'napi_set_named_property box call-in-flight SIGABRT',
    'napi_set_named_property napi_register_module_v1 stopped-while-loading SIGABRT',
  ])
  const { found, fatal } = sweep.sites
  expect(sweep.sites).toMatchObject({ stopped: found, notReached: 0, cut: 0 })
  expect(fatal).toBeLessThan(found)
  expect({ exitCode, bound: trials.bound }).toEqual({ exitCode: 1, bound: null })
  for (const format of formats) {
    const report = readFileSync(join(cwd, `${format}.out`), 'utf8').replaceAll('\\', '')
    // The segfault and the aborts are two findings, which share out the places that failed.
    const aborts = Number(/(\d+) failed, in 4 ways/.exec(report)?.[1])
    for (const share of [`${aborts} failed, in 4 ways`, `${fatal - aborts} failed`])
      expect(report, format).toContain(`stopped at ${found} of ${found} places; ${share}`)
    expect(report, format).toMatch(/napi_call_function in addon\.node!tell\+0x\w+ \(unchecked-status\.c:\d+\)/)
  }

  const replayed = (await isomatrixJson(['replay', result.folder], options)).cells[ID].sweep
  const sitesOf = ({ faults }) => faults.map((fault) => `${fault.stops.sites} ${summaryOf(fault)}`).sort()
  expect(sitesOf(replayed)).toEqual(sitesOf(sweep))
  expect(replayed.processes).toBe(5)
})

test('the fixed twin is clean at every site, with fewer processes than stops', async () => {
  const sweep = await sweeperOf('unchecked-status-fixed', EVERYWHERE)
  const result = await sweep(inCalls({ exits: 1 }))
  const { sites, stops, processes } = result.sweep
  expect(result.outcome).toBe('passed')
  expect(sites.stopped).toBe(sites.inCalls)
  expect(sites.stoppedByExit).toBeGreaterThan(0)
  expect(processes).toBeLessThan(stops)
})

test('process.exit() at a site really stops the worker, and a site that is gone leads to a new sweep', async () => {
  const sweep = await sweeperOf('unchecked-status', ONE_CALL)
  const only = [{ by: 'exit', sites: ['calls napi_create_object addon.node+1'], workers: 1 }]
  const first = await sweep({ ...inCalls({ fatal: 1 }), only })
  expect(first.notices).toContainEqual(expect.stringContaining('all places were tried anew'))
  expect(first.sweep.sites.cut).toBeGreaterThan(0)
  expect(first.notices).toContainEqual(expect.stringContaining('not stopped at every place'))

  const exited = await sweep({ only: [{ ...first.sweep.faults[0].stops, by: 'exit' }] })
  expect(exited.sweep.faults.map(summaryOf)).toEqual(['napi_set_named_property box call-in-flight SIGABRT'])
  expect(exited.sweep.faults[0].stops.by).toBe('exit')
})

test.for([
  ['lock-left-held', 'deadlocked', [{ failedCall: { name: 'napi_set_named_property' }, stops: { workers: 2 } }]],
  ['lock-left-held-fixed', 'passed', []],
])('damage that only the next worker meets: %s', async ([binary, outcome, faults]) => {
  const sweep = await sweeperOf(binary, "module.exports = require('addon').count")
  expect(await sweep(inCalls({ exits: 0, fatal: 1 }))).toMatchObject({ outcome, sweep: { faults } })
})

test('sites that no worker comes to again are counted, and not called clean', async () => {
  letCellsWrite()
  const calls = `const { existsSync, writeFileSync } = require('node:fs')
    const { box, setUpOnce } = require('addon')
    module.exports = () => {
      if (!existsSync(__filename + '.ran')) setUpOnce({})
      writeFileSync(__filename + '.ran', '')
      box(1)
    }`
  const { sites } = (await (await sweeperOf('unchecked-status-fixed', calls))(inCalls({ exits: 0 }))).sweep
  expect(sites.notReached).toBe(2)
  expect(sites.stopped).toBe(sites.inCalls - 2)
})

test.for([
  { binary: 'faults', calls: 'module.exports = () => 1', outcome: 'skipped', message: /nowhere to stop a worker/ },
  { binary: 'unloaded-code', calls: "require('addon')\nmodule.exports = () => 1", outcome: 'crashed', message: /SEGV/ },
])('with no stop made, a sweep of $binary is $outcome', async ({ binary, calls, outcome, message }) => {
  const result = await (await sweeperOf(binary, calls))({})
  expect(result).toMatchObject({ outcome, message: expect.stringMatching(message), sweep: { stops: 0, faults: [] } })
  expect(result.faults.filter(({ condition }) => condition)).toEqual([])
})

test('where the Node-API cannot be watched, the cell is skipped with the reason', async () => {
  const sweep = await sweeperOf('unchecked-status', ONE_CALL)
  const result = await sweep({}, { runtime: { path: '/bin/false', label: 'node 20.0.0' } })
  expect(result).toMatchObject({ outcome: 'skipped', message: expect.stringContaining('Node-API cannot be watched') })
})

test('check names unchecked-status, with its condition and a script that has been run', async () => {
  const cwd = addonProject('unchecked-status', { 'calls.cjs': ONE_CALL })
  const args = ['addon', 'calls.cjs', '--mode', 'stop-sweep', '--workload', 'calls', '--workers', '1']
  const { exitCode, result, cells } = await checkJson(cwd, args)
  const evidence = expect.stringMatching(/napi_set_named_property in .*failed with napi_\w+\. .*Assertion/)
  const cause = { code: 'unchecked-status', suspected: false, evidence }
  expect(result.check.findings).toMatchObject([
    { cause: { ...cause, condition: 'call-in-flight' }, reproduction: { runs: 3 } },
  ])
  expect(cells[ID].cause.condition).toBe('call-in-flight')
  expect(exitCode).toBe(1)
})
