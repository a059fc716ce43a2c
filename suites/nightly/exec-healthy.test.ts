// Healthy suites of real test runners behave under `exec` as they do without it, and raise no alarm in 200 runs.
import { realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { exec } from '../e2e/exec/support.js'
import { cleanEnv, fixture, project, ROOT } from '../support/cli.js'
import { QUICK_START } from '../support/quick-start.js'

const bin = (name) => join(ROOT, 'node_modules/.bin', name)
const vitest = (pool, ...flags) => [bin('vitest'), 'run', '--globals', `--pool=${pool}`, ...flags]
const jest = (...flags) => [bin('jest'), '--cacheDirectory=.cache', ...flags]
const NODE_TEST = ['node', '--require=./node-test.cjs', '--test']

/** Each with its number of runs under `exec`. The quick ones have the most. */
const SUITES = [
  ...['forks', 'threads', 'vmForks', 'vmThreads'].flatMap((pool) => [
    [`Vitest ${pool}`, vitest(pool), 10],
    [`Vitest ${pool} with coverage`, vitest(pool, '--coverage', '--coverage.reporter=text'), 5],
  ]),
  ['Jest', jest('--runInBand'), 10],
  // With no timings in its cache, Jest uses workers.
  ['Jest workers with coverage', jest('--maxWorkers=2', '--no-cache', '--coverage'), 5],
  ['Mocha', [bin('mocha'), '*.test.js'], 40],
  ['Mocha in parallel', [bin('mocha'), '--parallel', '--jobs=2', '*.test.js'], 15],
  ["Mocha with V8's coverage", ['env', 'NODE_V8_COVERAGE=coverage', bin('mocha'), '*.test.js'], 15],
  ['node:test', NODE_TEST, 35],
  ['node:test with coverage', [...NODE_TEST, '--experimental-test-coverage'], 15],
  ['npm test', ['npm', 'test'], 5],
]

function suite() {
  const file = (name) => `
    const { sum } = require('./sum.js')
    it('${name}', () => {
      require('node:assert').equal(sum(1, 2), 3)
      require(${JSON.stringify(fixture('build/unloaded-code-fixed.node'))})
    })`
  const cwd = project({
    'package.json': JSON.stringify({ scripts: { test: `${bin('mocha')} *.test.js` } }),
    'node-test.cjs': "globalThis.it = (...all) => require('node:test').it(...all)",
    'sum.js': 'exports.sum = (a, b) => a + b\n',
    'a.test.js': file('first'),
    'b.test.js': file('second'),
  })
  symlinkSync(realpathSync(join(ROOT, 'node_modules')), join(cwd, 'node_modules'))
  return cwd
}

/** The lines, without what differs between two bare runs: times, and the order in which files end. */
const comparable = (output) =>
  output
    .replace(/^Time:.*|Start at.*|Duration .*|duration_ms.*| \(?[\d.]+ ?m?s\b\)?/gm, '')
    .split('\n')
    .filter((line) => line.trim() !== '')
    .sort()

test('the suites have 200 runs between them', () => {
  expect(SUITES.reduce((sum, [, , runs]) => sum + runs, 0)).toBe(200)
})

test.for(SUITES)('%s', async ([, command, runs]) => {
  const cwd = suite()
  const env = { ...QUICK_START, NO_COLOR: '1', FORCE_COLOR: undefined, npm_config_update_notifier: 'false' }
  const bare = await execa(command[0], command.slice(1), { cwd, env: cleanEnv(env), extendEnv: false })
  const once = await exec(command, { cwd, env })
  const lines = once.stderr.split('\n')
  expect([once.exitCode, lines.pop()]).toEqual([0, 'isomatrix: No crash or hang seen.'])
  expect([once.stdout, lines.join('\n')].map(comparable)).toEqual([bare.stdout, bare.stderr].map(comparable))
  const rest = await exec(command, { cwd, env, flags: ['--repeat', String(runs - 1)] })
  expect([rest.exitCode, rest.cell.trials.outcomes, rest.cell.notices]).toEqual([0, { passed: runs - 1 }, []])
})

test('an addon that waits long for a thread of its own raises no alarm', async () => {
  const code = `for (let i = 0; i < 3; i++) require(${JSON.stringify(fixture('build/faults.node'))}).joinSleeper()`
  const { exitCode, cell, stderr } = await exec(['node', '-e', code])
  expect([exitCode, cell.outcome, cell.faults]).toEqual([0, 'passed', []])
  // Before that, it may have said what it was waiting for.
  expect(stderr.split('\n').at(-1)).toBe('isomatrix: No crash or hang seen.')
})
