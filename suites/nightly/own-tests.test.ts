// Whole checks and scans whose calls come from a project's tests, under each runner. AVA and Mocha 2 are downloaded.
import { readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { installInCache } from '../../harness/packages/registry/install.js'
import { testedProject, useAddon, withTests } from '../e2e/check/own-tests.js'
import { isomatrixJson } from '../support/cli.js'

const CHECK = ['check', 'kit']
const MEASURE = 'assert.equal(kit.measure(2).size, 2)'
const only = (modes) => [...CHECK, '--workload', 'tests', '--mode', modes]

async function install(cwd, name, version) {
  const installed = await installInCache([{ name, version }], { allowScripts: false })
  rmSync(join(cwd, 'node_modules', name), { force: true })
  symlinkSync(join(installed, 'node_modules', name), join(cwd, 'node_modules', name))
}

async function projectUnder(runner, addon, bodies, files) {
  const cwd = testedProject(addon, runner, bodies, files)
  if (runner === 'ava') await install(cwd, 'ava', '6.4.1')
  return cwd
}

describe.for(['vitest', 'jest', 'mocha', 'node:test', 'ava', 'script'])('under %s', (runner) => {
  test('a teardown abort is found, and its fixed twin is clean', async () => {
    const cwd = await projectUnder(runner, 'throw-during-teardown', [MEASURE, ''])
    const inContexts = ['vitest', 'jest'].includes(runner) ? 'no-faults-seen' : 'not-tested'
    const usesWith = (inThreads) => ({
      ...{ 'vitest-threads': inThreads, 'worker-pool': inThreads, 'vitest-vm': inContexts, jest: inContexts },
      ...{ 'vitest-forks': 'no-faults-seen', 'child-process': 'no-faults-seen' },
    })
    const broken = await withTests(cwd, CHECK)
    expect([broken.exitCode, broken.uses]).toEqual([1, usesWith('faults')])
    expect(broken.result.findings).toMatchObject([{ cause: { code: 'throw-during-teardown' } }])
    expect(broken.result.check.tests).toMatchObject({ files: ['test/a.test.js'], reached: ['measure'] })

    useAddon(cwd, 'throw-during-teardown-fixed')
    const fixed = await withTests(cwd, CHECK)
    expect([fixed.exitCode, fixed.uses]).toEqual([0, usesWith('no-faults-seen')])
    expect(fixed.result.check.gone).toMatchObject([{ cause: 'throw-during-teardown', isSure: true }])
    const { found, stopped } = fixed.cells['default/stop-sweep/tests'].sweep.sites
    expect([stopped, found > 3]).toEqual([found, true])
  })

  test('a lock that a stopped worker leaves held is met by the next', async () => {
    const { exitCode, result } = await withTests(
      await projectUnder(runner, 'lock-left-held', ['kit.count()']),
      only('stop-sweep'),
    )
    expect([exitCode, result.findings[0]?.signature]).toEqual([1, 'hang fast!count'])
  })

  test("the package's own calls while it loads are not the tests'", async () => {
    const wrapper = { 'node_modules/kit/index.js': "module.exports = require('fast')\nmodule.exports.measure(1)" }
    const { exitCode, result } = await withTests(
      await projectUnder(runner, 'throw-during-teardown', [''], wrapper),
      only('fork'),
    )
    expect([exitCode, result.check.callsTested]).toEqual([3, false])
    expect(result.cells[0].message).toBe('The tests loaded the addon, and made no call that reached it.')
  })
})

test.for([
  ['heap-overflow', 'kit.dashes(16)', 'collect', 'memory-error'],
  ['freed-shared-state', 'kit.square(2)', 'handover', 'null-pointer'],
  ['shared-handle', 'kit.create(1)', 'handover', 'used-after-teardown'],
])('%s is found with the tests %s in %s', async ([addon, body, mode, code]) => {
  const { exitCode, result } = await withTests(testedProject(addon, 'mocha', [body]), only(mode), ['mocha'])
  expect([exitCode, result.findings[0]?.cause?.code]).toEqual([1, code])
})

test('a race that fails the tests only beside their copy is a fault', async () => {
  const body =
    'for (let i = 0; i < 200; i++) { const n = require("worker_threads").threadId + i; assert.equal(kit.sum(n), kit.sum(n)) }'
  const cwd = testedProject('data-race', 'script', [body])
  const raced = await withTests(cwd, only('fork,threads'))
  expect([raced.exitCode, raced.result.cells.map(({ outcome }) => outcome)]).toEqual([1, ['passed', 'wrong-result']])
  expect(raced.result.findings).toMatchObject([{ cause: { code: 'data-race' } }])
  useAddon(cwd, 'data-race-fixed')
  expect((await withTests(cwd, only('fork,threads'))).result.cells.map(({ outcome }) => outcome)).toEqual([
    'passed',
    'passed',
  ])
})

test("Vitest's answers come from its own pools, whichever its script names", async () => {
  const refusesContexts = `${MEASURE}; assert(kit.measure(1) instanceof Object)`
  const cwd = testedProject('throw-during-teardown-fixed', 'vitest', [refusesContexts])
  const { exitCode, uses } = await withTests(cwd, only('fork,collect,realm'), ['vitest', 'run', '--pool', 'threads'])
  expect([exitCode, uses['vitest-forks'], uses['vitest-vm']]).toEqual([3, 'no-faults-seen', 'not-tested'])
})

test.for(['vitest', 'jest', 'mocha'])('under %s, a file that never calls the addon runs only once', async (runner) => {
  const log = join(testedProject('data-race', runner, []), 'log')
  const cwd = testedProject('throw-during-teardown-fixed', runner, [
    MEASURE,
    `require('fs').appendFileSync('${log}', 'x')`,
  ])
  const { cells } = await withTests(cwd, only('fork,sequential'))
  expect([cells['default/sequential/tests'].outcome, readFileSync(log, 'utf8')]).toEqual(['passed', 'x'])
})

test('a file that only sets the others up is not left out', async () => {
  const setUp = { 'test/0.js': 'before(() => { globalThis.size = 2 })' }
  const cwd = testedProject(
    'throw-during-teardown-fixed',
    'mocha',
    ['assert.equal(kit.measure(globalThis.size).size, 2)'],
    setUp,
  )
  expect((await withTests(cwd, only('fork'))).result.cells[0].outcome).toBe('passed')
})

test('the sweep works in a copy of the project, where there is no overlay', async () => {
  const cwd = testedProject('throw-during-teardown', 'jest', [MEASURE, MEASURE, ''])
  const { result } = await withTests(cwd, only('stop-sweep'), ['jest'], { ISOMATRIX_VIEW: 'copy' })
  expect(result.findings).toMatchObject([{ cause: { code: 'throw-during-teardown' } }])
  expect(result.check.tests.files).toEqual(['test/a.test.js', 'test/b.test.js'])
})

test('a scan tests the packages that the tests call, and gives the others no tick', async () => {
  const cwd = testedProject('throw-during-teardown', 'mocha', [MEASURE, "require('calm')"])
  // They bring addons of their own.
  for (const name of ['vitest', 'jest']) rmSync(join(cwd, 'node_modules', name))
  const { exitCode, result, verdicts } = await withTests(cwd, ['scan', '--for', 'worker-pool,child-process'])
  expect(exitCode).toBe(1)
  expect(Object.fromEntries(result.scan.map((entry) => [entry.target, verdicts(entry)]))).toEqual({
    calm: { 'worker-pool': 'not-tested', 'child-process': 'not-tested' },
    fast: { 'worker-pool': 'faults', 'child-process': 'no-faults-seen' },
  })
  expect((await withTests(cwd, ['scan', '--mode', 'fork'], ['mocha', 'test/b.test.js'])).exitCode).toBe(3)
})

test.for(['vitest', 'jest', 'ava', 'mocha'])('a file for %s is a workload, under its own runner', async (runner) => {
  const cwd = await projectUnder(runner, 'throw-during-teardown', [
    runner === 'jest' ? `${MEASURE}; expect(1).toBe(1)` : MEASURE,
    'assert(false)',
  ])
  if (runner === 'mocha') {
    await install(cwd, 'mocha', '2.5.3')
    rmSync(join(cwd, 'node_modules/.bin/mocha'))
    symlinkSync('../mocha/bin/mocha', join(cwd, 'node_modules/.bin/mocha'))
  }
  const options = { cwd, env: { VITEST: '' } }
  const { result } = await isomatrixJson(['check', 'kit', 'test/a.test.js', '--mode', 'fork,stop-sweep'], options)
  expect(result.findings).toMatchObject([
    { cause: { code: 'throw-during-teardown' }, cells: ['default/stop-sweep/a.test'] },
  ])
  expect(result.check.tests.runners).toEqual([runner])
  const ran = await isomatrixJson(['run', 'test/a.test.js', '--mode', 'serial,threads,spawn'], options)
  expect(ran.result.cells.map(({ outcome }) => outcome)).toEqual(['passed', 'passed', 'skipped'])
})

test('under run, a test that fails is a failure', async () => {
  const cwd = testedProject('data-race', 'vitest', ['assert(false)'])
  const { exitCode, result } = await isomatrixJson(['run', 'test/a.test.js', '--mode', 'serial'], {
    cwd,
    env: { VITEST: '' },
  })
  expect([exitCode, result.cells[0].outcome]).toEqual([1, 'exited'])
})

const SUMS =
  'for (let n = 0; n < 60; n++) { const x = Math.floor(Math.random() * 1e4); assert.equal(kit.sum(x), 64 * x + 2016) }'

test.for(['vitest', 'jest', 'mocha', 'node:test', 'script'])(
  'a race that only fails tests is found under %s',
  async (runner) => {
    const { exitCode, result, uses } = await withTests(testedProject('data-race', runner, [SUMS]), only('threads'))
    expect([exitCode, uses['worker-pool'], result.findings]).toMatchObject([
      1,
      'faults',
      [{ signature: 'wrong-result fast', cause: { code: 'data-race' }, culprit: { package: 'fast' } }],
    ])
  },
)

const holding = (name) =>
  `const fs = require('fs'); fs.mkdirSync(${name}); for (let n = 0; n < 60; n++) kit.sum(n); fs.rmdirSync(${name})`

test.for([
  ['share a file', 'data-race', holding("'held'")],
  ['name a file after their process', 'data-race', holding("'held' + process.pid")],
  ["meet another addon's race", 'data-race-fixed', `kit.sum(1); ${SUMS.replace('kit', "require('calm')")}`],
  [
    "assert on the addon's counter",
    'ordinary-fixed',
    'assert.equal(kit.nextId(), 1); for (let n = 0; n < 60; n++) kit.twice(n)',
  ],
])('tests that %s show no race', async ([, addon, body]) => {
  const { exitCode, result } = await withTests(testedProject(addon, 'script', [body]), only('threads'), [
    'node',
    'test/a.test.js',
  ])
  expect([exitCode, result.findings]).toEqual([3, []])
})
