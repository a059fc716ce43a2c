import { expect, test } from 'vitest'
import { objectionTo } from '../../../../harness/packages/try-fixes/judge.js'
import { countTests } from '../../../../harness/packages/try-fixes/test-counts.js'

test.each([
  [
    'Vitest',
    ' FAIL  a.test.js > x\n Test Files  1 failed (1)\n      Tests  \x1b[31m1 failed\x1b[39m | 2 passed | 3 skipped (6)',
  ],
  ['Jest', '  ● x\nTest Suites: 1 failed, 1 total\nTests:       1 failed, 2 skipped, 1 todo, 2 passed, 6 total'],
  ['Mocha', '  2 passing (4ms)\n  3 pending\n  1 failing\n\n  1) x'],
  ['node:test', 'not ok 1 - x\n# tests 6\n# pass 2\n# fail 1\n# cancelled 0\n# skipped 3\n# todo 0'],
  ['AVA', '  ✘ [fail]: x\n  2 tests passed\n  1 test failed\n  3 tests skipped'],
])('counts the tests of %s', (_, output) => {
  expect(countTests(output)).toEqual({ passed: 2, failed: 1, skipped: 3, failures: [expect.stringMatching(/x$/)] })
})

const CRASH = { signature: 'crash kite!fly', outcome: 'crashed' }
const OTHER = { signature: 'crash kite!land', outcome: 'crashed' }
const EXIT = { signature: 'exit node with 1', outcome: 'exited' }

function run(faults, stdout = '', files = ['a']) {
  const outcome = faults[0]?.outcome ?? 'passed'
  const trial = { outcome, faults, stdout, exitCode: outcome === 'exited' ? 1 : 0, main: null, workers: [] }
  return { trial, tests: files.map((file) => ({ runner: 'jest', file })), counts: countTests(stdout) }
}

// biome-ignore format: a row a line
test.each([
  ['is clean', [run([CRASH])], run([]), null],
  ['has the fault', [run([CRASH])], run([CRASH]), 'same-fault'],
  ['has a new fault', [run([CRASH])], run([OTHER]), 'other-fault'],
  ['has a fault that may come before this one', [run([CRASH]), run([OTHER])], run([OTHER]), 'other-fault'],
  ['keeps a second bug', [run([CRASH, OTHER], 'Tests: 1 passed')], run([OTHER], 'Tests: 2 passed'), null],
  ['throws in place of crashing', [run([CRASH])], run([EXIT]), 'command-fails'],
  ['throws, as one earlier run did', [run([CRASH]), run([EXIT])], run([EXIT]), 'command-fails'],
  ['keeps a failing test', [run([CRASH], '● x\nTests: 1 failed, 1 passed')], run([EXIT], '● x\nTests: 1 failed, 2 passed'), null],
  ['fails another test', [run([CRASH], '● x\nTests: 1 failed, 1 passed')], run([EXIT], '● y\nTests: 1 failed, 2 passed'), 'command-fails'],
  ['cannot load the file that crashed', [run([CRASH], 'Tests: 1 passed')], run([EXIT], 'Tests: 1 passed'), 'command-fails'],
  ['runs fewer files', [run([CRASH], '', ['a', 'b'])], run([]), 'fewer-tests'],
  ['runs fewer tests', [run([CRASH], 'Tests: 3 passed')], run([], 'Tests: 2 passed'), 'fewer-tests'],
  ['runs no test', [run([CRASH])], run([], '  0 passing'), 'fewer-tests'],
  ['ends before its summary', [run([CRASH], 'Tests: 3 passed')], run([]), 'fewer-tests'],
  ['skips a test', [run([CRASH], 'Tests: 1 passed')], run([], 'Tests: 1 skipped, 1 passed'), 'fewer-tests'],
  ['skips what it did before', [run([CRASH]), run([], 'Tests: 1 skipped, 1 passed')], run([], 'Tests: 1 skipped, 1 passed'), null],
  ['prints less', [run([CRASH], 'one\ntwo\n')], run([], 'one\n'), 'fewer-tests'],
])('a run that %s', (_, runs, tried, verdict) => {
  const baseline = { signatures: [CRASH.signature], runs, references: [], fixedSkips: () => 0 }
  expect(objectionTo(tried, baseline, true)?.verdict ?? null).toBe(verdict)
})
