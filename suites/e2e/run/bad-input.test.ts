import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { isomatrix, project } from '../../support/cli.js'

const FILES = {
  'w.mjs': 'export default () => 1',
  'key.json': '{ "workloads": ["w.mjs"], "timeuot": "1s" }',
  'syntax.json': '{ "workloads": ["w.mjs"] ',
  'syntax.mjs': 'export default { workloads: [ }',
  'stuck.mjs': 'await new Promise(() => {})\nexport default {}',
}

test.each([
  ['run', 2, /Nothing to run.*--config FILE.*--reference/],
  ['run w.mjs --mode thread', 2, /Unknown mode "thread" in --mode\. Did you mean "threads"\? Modes: serial, threads/],
  ['run w.mjs --backend gpu', 2, /Unknown backend "gpu" in --backend\. Backends: default/],
  ['run --config key.json', 2, /Unknown key "timeuot" in key\.json\. Did you mean "timeout"\?/],
  ['run gone.mjs', 2, /Cannot find the file "gone\.mjs".*Check the path/],
  ['run --config gone.json', 2, /Cannot find the file "gone\.json" given in --config/],
  ['run --config syntax.json', 2, /Syntax error in syntax\.json at line 1, column 26: close brace expected/],
  ['run --config syntax.mjs', 2, /Cannot load the config syntax\.mjs: .*Unexpected token/],
  ['run --config stuck.mjs', 2, /stuck\.mjs: it awaits a promise that can never settle/],
  ['run --config key.json --reference', 2, /--config and --reference.*Give one of them/],
  ['run w.mjs --workers four', 2, /Bad value "four" for --workers\. Give a whole number from 1 to 256/],
  ['run w.mjs --workers 100000', 2, /Bad value "100000" for --workers/],
  ['run w.mjs --timeout 60', 2, /Bad value "60" for --timeout\. Give a duration with a unit/],
  ['run w.mjs --backend=', 2, /--backend <names> is empty/],
  ['run w.mjs --wrokers 2', 2, /Unknown option '--wrokers'\. Did you mean --workers\?/],
  ['rnu', 2, /Unknown command 'rnu'\. Did you mean run\?/],
  ['run w.mjs --workload w,z', 2, /Unknown workload "z" in --workload/],
  ['run w.mjs --workload z', 3, /No cell is selected\. Unknown workload "z" in --workload\. Workloads: w/],
])('isomatrix %s exits %d with one line, and writes nothing', async (line, exitCode, message) => {
  const cwd = project(FILES)
  const run = await isomatrix(line.split(' '), { cwd })
  expect(run.stderr).toMatch(message)
  expect(run.stderr.split('\n')).toHaveLength(1)
  expect([run.exitCode, run.stdout]).toEqual([exitCode, ''])
  expect(readdirSync(cwd).sort()).toEqual(Object.keys(FILES).sort())
})

test('a bad variable is named', async () => {
  const run = await isomatrix(['run', 'w.mjs'], { cwd: project(FILES), env: { ISOMATRIX_SEED: 'x' } })
  expect([run.exitCode, run.stderr]).toEqual([2, expect.stringContaining('Bad value "x" for ISOMATRIX_SEED')])
})

test('no command at all shows the usage, and is not a success', async () => {
  const run = await isomatrix([], { cwd: project() })
  expect([run.exitCode, run.stderr]).toEqual([2, expect.stringContaining('Usage: isomatrix')])
})
