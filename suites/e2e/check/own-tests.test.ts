// `check <target> -- <command>`. suites/nightly/own-tests.test.ts has whole checks, under every runner.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrix, project } from '../../support/cli.js'
import { testedProject, useAddon, withTests } from './own-tests.js'

const only = (modes) => ['check', 'kit', '--workload', 'tests', '--mode', modes]
const SCRIPT = ['node', 'test/a.test.js']

test('a worker that runs the tests is stopped at each site, and a later check says that the fault is gone', async () => {
  const writes = "require('fs').writeFileSync('left.txt', ''); assert.equal(kit.measure(2).size, 2)"
  const cwd = testedProject('throw-during-teardown', 'mocha', [writes, ''])
  const { exitCode, result, uses } = await withTests(cwd, only('stop-sweep'), ['mocha'])
  expect([exitCode, uses['vitest-threads'], uses['worker-pool']]).toEqual([1, 'faults', 'faults'])
  expect(result.findings).toMatchObject([
    {
      signature: 'throw-while-stopping fast',
      cause: { code: 'throw-during-teardown', suspected: false, condition: 'call-in-flight' },
      testFile: 'test/a.test.js',
    },
  ])
  const reach = { runners: ['mocha'], files: ['test/a.test.js'], otherFiles: 1, reached: ['measure'], unreached: [] }
  expect(result.check.tests).toEqual(reach)

  // Each stop fails the test, and that is no fault.
  useAddon(cwd, 'throw-during-teardown-fixed')
  const fixed = await isomatrix([...only('stop-sweep'), '--', 'mocha'], { cwd })
  expect(fixed.stdout).toMatch(
    /The fault that the last check found \(throw-during-teardown\) is gone: 0 of [1-9]\d* stops/,
  )
  expect(fixed.stdout).toMatch(/Reached: 1 of 1 exported function: measure/)
  expect([fixed.exitCode, existsSync(join(cwd, 'left.txt'))]).toEqual([0, false])
})

test('a call that the package makes as it loads earns no tick', async () => {
  const wrapper = {
    'node_modules/kit/index.js': "const addon = require('fast')\naddon.measure(1)\nmodule.exports = addon",
  }
  const cwd = testedProject('throw-during-teardown-fixed', 'script', [''], wrapper)
  const { exitCode, result, uses } = await withTests(cwd, only('fork,collect'), SCRIPT)
  expect([exitCode, result.check.callsTested, new Set(Object.values(uses))]).toEqual([
    3,
    false,
    new Set(['not-tested']),
  ])
  expect(result.cells[0].message).toBe('The tests loaded the addon, and made no call that reached it.')
})

test('tests that cannot run in a worker thread leave those uses untested, and are no fault', async () => {
  const cwd = testedProject('teardown-deadlock-fixed', 'script', [
    "kit.begin(); kit.commit(); process.chdir(require('os').tmpdir())",
  ])
  const { exitCode, result, uses, cells } = await withTests(cwd, only('fork,collect,sequential'), SCRIPT)
  expect([exitCode, result.findings]).toEqual([3, []])
  expect(uses).toMatchObject({ 'child-process': 'no-faults-seen', 'vitest-threads': 'not-tested', jest: 'not-tested' })
  expect(cells['default/sequential/tests']).toMatchObject({
    outcome: 'skipped',
    message: 'The tests fail in worker threads, under stress, with no crash or report from the addon.',
  })
  const { stdout } = await isomatrix(['report', result.folder], { cwd })
  expect(stdout).toMatch(/What the tests printed last.*chdir\(\) is not supported in workers/s)
})

test('a script that hides the exit code of tests that fail earns no tick', async () => {
  const cwd = testedProject('data-race-fixed', 'script', ["kit.sum(1); process.chdir(require('os').tmpdir())"])
  const { exitCode, result } = await withTests(cwd, only('threads'), ['sh', '-c', 'node test/a.test.js | cat'])
  expect([exitCode, result.cells[0].outcome]).toEqual([3, 'skipped'])
})

test("a crash in another addon is not the target's, and earns it no tick", async () => {
  const cwd = testedProject('data-race-fixed', 'script', ["kit.sum(1); require('../other.node').segfault()"])
  useAddon(cwd, 'faults', 'other.node')
  const { exitCode, result } = await withTests(cwd, only('fork'), SCRIPT)
  expect([exitCode, result.findings, result.check.tests.unreached]).toEqual([3, [], null])
  expect(result.cells[0].message).toMatch(/not traced to the addon: SIGSEGV.*other\.node/)
})

test('the files of tests in another project stay intact, or those tests are not run again', async () => {
  const writes = "kit.measure(2); require('fs').appendFileSync(__dirname + '/data.txt', '!')"
  const other = testedProject('throw-during-teardown-fixed', 'script', [writes], { 'test/data.txt': 'kept' })
  const [cwd, data] = [project({ 'package.json': '{}' }), () => readFileSync(join(other, 'test/data.txt'), 'utf8')]
  const args = ['check', join(other, 'node_modules/kit'), '--workload', 'tests', '--mode', 'fork']
  const named = await withTests(cwd, args, ['node', join(other, 'test/a.test.js')])
  expect([named.result.cells[0].outcome, data()]).toEqual(['passed', 'kept'])
  const hidden = await withTests(cwd, args, ['sh', '-c', 'cd "$OTHER" && node test/a.test.js'], { OTHER: other })
  expect([hidden.exitCode, hidden.result.cells[0].message, data()]).toEqual([
    3,
    expect.stringContaining('lies outside this project'),
    'kept!',
  ])
})

test('a sweep earns no tick if a stop leaves the tests unable to reach the other places', async () => {
  const lock = JSON.stringify(join(project(), 'lock'))
  const locked = `const fs = require('fs'); fs.mkdirSync(${lock}); kit.measure(2); fs.rmdirSync(${lock})`
  const cwd = testedProject('throw-during-teardown-fixed', 'script', [locked])
  const { exitCode, result } = await withTests(cwd, only('stop-sweep'), SCRIPT)
  expect([exitCode, result.cells[0].message]).toEqual([3, expect.stringContaining('failed before they came')])
})

test('a crash in the run that tries fewer files is not lost', async () => {
  const count = JSON.stringify(join(project(), 'count'))
  const second = `const fs = require('fs'); fs.appendFileSync(${count}, '.')
    fs.statSync(${count}).size === 2 ? kit.segfault() : kit.grow()`
  const { exitCode, result } = await withTests(testedProject('faults', 'mocha', [second, '']), only('fork'), ['mocha'])
  expect([exitCode, result.findings.map(({ example }) => example.signal)]).toEqual([1, ['SIGSEGV']])
})

test('a file that calls the addon outside its tests is not left out, and an unguarded heap is told', async () => {
  const described = { 'test/b.test.js': "describe('b', () => { require('kit').useAfterFree(); it('b', () => {}) })" }
  const cwd = testedProject('memory-faults', 'mocha', ['kit.keep()'], described)
  const { result } = await withTests(cwd, only('collect'), ['mocha'])
  expect(result.findings).toMatchObject([{ cause: { code: 'memory-error' } }])
  const preloaded = await withTests(cwd, only('collect'), ['mocha'], { LD_PRELOAD: 'libm.so.6' })
  expect((await isomatrix(['report', preloaded.result.folder], { cwd })).stdout).toContain('memory was not checked')
})

test.for([
  [['check', 'kit', '--'], 'Nothing follows --'],
  [['check', 'kit', '--', 'no-such-runner'], 'no-such-runner'],
  [['check', 'kit@1.0.0', '--', 'mocha'], 'Leave out the version'],
  [['check', 'kit', '--versions', '>=1', '--', 'mocha'], 'Leave out --versions'],
  [['scan', '.', 'mocha'], 'after --'],
])('%j is refused', async ([args, advice]) => {
  const { exitCode, stderr } = await isomatrix(args, { cwd: testedProject('data-race', 'mocha', []) })
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(advice)])
})
