import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test, vi } from 'vitest'
import { COMMANDS } from '../../../harness/cli/commands.js'
import { CLI, isomatrix, isomatrixJson, project } from '../../support/cli.js'

const ONE_CELL = ['run', 'w.mjs', '--mode', 'serial', '--workers', '1', '--iterations', '1', '--no-compare']

test('paths with spaces and other letters work, as do untidy JSON and names', async () => {
  const cwd = project({
    'mes essais/größe 測試.mjs': 'export default (ctx) => ctx.random()',
    'mes essais/config é.json':
      '\ufeff{\r\n  // all of them\r\n  "workloads": ["*.mjs"],\r\n  "backends": { "One": {}, "two": {} },\r\n}\r\n',
  })
  const args = ['run', '--config', 'mes essais/config é.json', '--backend', 'ONE', '--mode', 'Serial, THREADS']
  const { exitCode, result } = await isomatrixJson(args, { cwd })
  expect(result.cells.map(({ id, outcome, compared }) => [id, outcome, compared])).toEqual([
    ['One/serial/größe 測試', 'passed', true],
    ['One/threads/größe 測試', 'passed', true],
  ])
  expect(exitCode).toBe(0)
})

test('a failing cell exits 1, and a reporter with a file leaves stdout to pretty', async () => {
  const cwd = project({ 'w.mjs': 'export default () => { throw new Error("no luck") }' })
  const run = await isomatrix([...ONE_CELL, '--reporter', 'json=r.json'], { cwd })
  expect([run.exitCode, run.stdout]).toEqual([1, expect.stringContaining('no luck')])
  expect(JSON.parse(readFileSync(join(cwd, 'r.json'), 'utf8')).cells[0].outcome).toBe('failed')
})

test('a skip is fine beside a cell that ran, exits 3 alone, and fails under --no-skips', async () => {
  const config = (backends) => JSON.stringify({ backends })
  const gone = { skip: 'Install it.' }
  const cwd = project({
    'w.mjs': 'export default () => 1',
    'a.json': config({ here: {}, gone }),
    'b.json': config({ gone }),
  })
  const exitCode = async (...args) => (await isomatrix([...ONE_CELL, '--config', ...args], { cwd })).exitCode
  expect([await exitCode('a.json'), await exitCode('b.json'), await exitCode('a.json', '--no-skips')]).toEqual([
    0, 3, 1,
  ])
})

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s ends the cell, reports an incomplete run and exits %d', async (signal, exitCode) => {
  const cwd = project({
    'w.mjs': `import { renameSync, writeFileSync } from 'node:fs'
      export default () => {
        writeFileSync(process.env.PID_FILE + '.new', String(process.pid))
        renameSync(process.env.PID_FILE + '.new', process.env.PID_FILE)
        for (;;);
      }`,
  })
  const PID_FILE = join(project(), 'pid')
  const running = isomatrix([...ONE_CELL, '--reporter', 'json'], { cwd, env: { PID_FILE } })
  await vi.waitUntil(() => existsSync(PID_FILE), { timeout: 60_000 })
  running.kill(signal)
  const run = await running
  expect(run.exitCode).toBe(exitCode)
  expect(JSON.parse(run.stdout)).toMatchObject({ ok: false, complete: false, exitCode })
  expect(() => process.kill(Number(readFileSync(PID_FILE, 'utf8')), 0)).toThrow('ESRCH')
})

test('a reader that leaves early changes neither the exit code nor stderr', async () => {
  const running = isomatrix(ONE_CELL, { cwd: project({ 'w.mjs': 'export default () => 1' }) })
  running.stdout.destroy()
  const run = await running
  expect([run.exitCode, run.stderr]).toEqual([0, expect.not.stringContaining('EPIPE')])
})

test.runIf(process.platform === 'linux')('a report that is lost to a full disk exits 4', async () => {
  const cwd = project({ 'w.mjs': 'export default () => 1' })
  const args = ['-c', '"$@" > /dev/full', 'sh', process.execPath, CLI, ...ONE_CELL]
  const run = await execa('sh', args, { cwd, reject: false })
  expect([run.exitCode, run.stderr]).toEqual([4, expect.stringContaining('ENOSPC')])
})

test('a config that leaves a timer running does not keep the command alive', async () => {
  const cwd = project({ 'w.mjs': '', 'isomatrix.config.mjs': 'setInterval(() => {}, 1000)\nexport default {}' })
  expect((await isomatrix(['list', 'w.mjs'], { cwd })).exitCode).toBe(0)
})

test('a config that exits is not a pass', async () => {
  const cwd = project({ 'w.mjs': '', 'isomatrix.config.mjs': 'process.exit(0)' })
  const run = await isomatrix(['run', 'w.mjs'], { cwd })
  expect([run.exitCode, run.stderr]).toEqual([4, expect.stringContaining('before the command had finished')])
})

test('list shows each cell with its expectation, and calls nothing', async () => {
  const cwd = project({
    'w.mjs': 'process.exit(9)',
    'isomatrix.config.cjs': `console.log('loading')
      module.exports = { workloads: ['w.mjs'], expect: [{ mode: 'fork', outcome: 'crashed', signal: 'SIGSEGV' }] }`,
  })
  const run = await isomatrix(['list', '--mode', 'serial,fork'], { cwd })
  expect(run.stdout).toMatch(/^default\/serial\/w +passed.*\ndefault\/fork\/w +crashed with SIGSEGV/)
  const { cells } = await isomatrixJson(['list'], { cwd })
  expect(cells['default/random/w']).toMatchObject({ expected: { outcome: 'passed' }, plan: { length: 4 }, skip: null })
})

test.each(COMMANDS.map(({ usage }) => usage.split(' ')[0]))('%s has help that fits 80 columns', async (name) => {
  const { exitCode, stdout } = await isomatrix([name, '--help'])
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining(`Usage: isomatrix ${name}`)])
  expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([])
})

test('the overall help fits 80 columns too', async () => {
  const { exitCode, stdout } = await isomatrix(['--help'])
  expect([exitCode, stdout.split('\n').filter((line) => line.length > 80)]).toEqual([0, []])
})
