// `check <target> -- <command>`. suites/nightly/own-tests.test.ts has whole checks, under every runner.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrix } from '../../support/cli.js'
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

test("a crash in another addon is not the target's, and earns it no tick", async () => {
  const cwd = testedProject('data-race-fixed', 'script', ["kit.sum(1); require('../other.node').segfault()"])
  useAddon(cwd, 'faults', 'other.node')
  const { exitCode, result } = await withTests(cwd, only('fork'), SCRIPT)
  expect([exitCode, result.findings, result.check.tests.unreached]).toEqual([3, [], null])
  expect(result.cells[0].message).toMatch(/not traced to the addon: SIGSEGV.*other\.node/)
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
