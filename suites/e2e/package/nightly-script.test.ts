import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { readOptions } from '../../../scripts/nightly/options.mjs'
import { planSteps } from '../../../scripts/nightly/plan.mjs'
import { exitCodeOf } from '../../../scripts/nightly/summary.mjs'
import { cleanEnv, project, ROOT } from '../../support/cli.js'

const plan = (flags) => planSteps(readOptions(flags.split(' '), {}), ['soak', 'addons', 'aborts'])
const namesOf = (steps) => steps.map(({ name }) => name)

function script(name, args, cwd, env = {}) {
  const options = { cwd, env: cleanEnv(env), extendEnv: false, reject: false }
  return execa(process.execPath, [join(ROOT, 'scripts', name), ...args], options)
}

test('one seed gives 20 others, always the same, and each kind of step comes before the second of them', () => {
  const steps = plan('--seed 5')
  expect(namesOf(steps).slice(0, 6)).toEqual(['seed-01', 'runtimes', 'aborts', 'addons', 'soak', 'seed-02'])
  expect(new Set(steps.filter(({ kind }) => kind === 'matrix').map(({ seed }) => seed)).size).toBe(20)
  expect(plan('--seed 5')).toEqual(steps)
  expect(plan('--seed 6')[0].seed).not.toBe(steps[0].seed)
  expect(new Set([1, 2, 3].map(() => readOptions([], {}).seed)).size).toBeGreaterThan(1)
})

test('each suite is in one shard', () => {
  const shards = [1, 2].map((index) => namesOf(plan(`--seed 1 --part suites --shard ${index}/2`)))
  expect(shards).toEqual([['aborts', 'soak'], ['addons']])
})

test.each([
  ['--budget 90', 'Bad value "90" for --budget'],
  ['--part seed', 'Unknown part "seed"'],
  ['--suite sock', 'Unknown suite "sock"'],
  ['--shard 1/2', '--shard needs --seed'],
])('%s is refused', (flags, message) => {
  expect(() => plan(flags)).toThrow(message)
})

test.each([
  [['passed', 'passed'], 0],
  [['passed', 'not started'], 3],
  [['cut short'], 3],
  [[], 3],
  [['failed', 'cut short'], 1],
])('steps that are %j give exit code %i', (statuses, code) => {
  expect(exitCodeOf({ steps: statuses.map((status) => ({ status })) })).toBe(code)
})

test('what the budget cuts is named, and does not pass', async () => {
  const flags = ['--budget=300ms', '--part=seeds', '--seeds=2', '--out=night']
  const { exitCode, stdout } = await script('nightly.mjs', flags, project(), { ISOMATRIX_BACKEND: 'js' })
  expect([exitCode, stdout]).toEqual([
    3,
    expect.stringMatching(/^Nightly seed: \d+\..*INCOMPLETE: .*seed-01, seed-02/s),
  ])
})

test('an unknown backend ends the run at once', async () => {
  const { exitCode, stderr } = await script('nightly.mjs', ['--out=night'], project(), { ISOMATRIX_BACKEND: 'nope' })
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('Unknown backend "nope" in ISOMATRIX_BACKEND')])
})

test('shards narrowed to a backend merge into one report, unless one is missing', async () => {
  const cwd = project()
  const env = { ISOMATRIX_BACKEND: 'js', ISOMATRIX_MODE: 'serial' }
  for (const index of [1, 2]) {
    const flags = ['--seed=3', '--part=seeds', '--seeds=1', `--shard=${index}/2`, `--out=${index}`]
    expect((await script('nightly.mjs', flags, cwd, env)).exitCode).toBe(0)
  }
  expect((await script('nightly-merge.mjs', ['--out=report', '2'], cwd)).stderr).toContain('Expected the shards 1/2')
  expect((await script('nightly-merge.mjs', ['--out=report', '1', '2'], cwd)).exitCode).toBe(0)
  const { cells } = JSON.parse(readFileSync(join(cwd, 'report/seed-01/result.json'), 'utf8'))
  expect(cells.map(({ backend }) => backend)).toEqual(Array(5).fill('js'))
  expect(readFileSync(join(cwd, 'report/seed-01.html'), 'utf8')).toContain('matmul')
})
