import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { beforeEach, expect, test } from 'vitest'
import { readRecord } from '../../../harness/record/read.js'
import { unrunCell } from '../../../harness/record/trial-totals.js'
import { runCells } from '../../../harness/run/run-cells.js'
import { CLI, cleanEnv, isomatrix, isomatrixJson, project } from '../../support/cli.js'
import { letCellsWrite } from '../../support/view.js'
import { cellOf, logging, logOf, ONE_CALL, startUntil } from './support.js'

beforeEach(letCellsWrite)

const FAIL = 'throw new Error("no luck")'
const run = (cwd, ...args) => isomatrixJson(['run', ...args, ...ONE_CALL], { cwd })
const config = (value) => ({ 'isomatrix.config.json': JSON.stringify(value) })

test('--repeat runs the trials of one cell side by side, and reports k of n', async () => {
  const meet = `while (fs.readFileSync(here('log')).length < 4) await new Promise((go) => setTimeout(go, 10))
    try { fs.mkdirSync(here('first')) } catch { return }`
  const cwd = project({ 'a.mjs': logging('a', `${meet}; ${FAIL}`) })
  const { exitCode, result } = await run(cwd, 'a.mjs', '--repeat', '4', '--jobs', '2')
  expect(result.cells[0].trials).toEqual({ total: 4, unexpected: 1, outcomes: { passed: 3, failed: 1 }, bound: null })
  expect([exitCode, logOf(cwd).length]).toEqual([1, 4])
})

test('--duration goes on until the time has passed, and counts every trial', async () => {
  const cwd = project({ 'a.mjs': logging('a'), 'b.mjs': logging('b') })
  const { exitCode, result } = await run(cwd, 'a.mjs', 'b.mjs', '--duration', '700ms')
  expect([exitCode, result.complete]).toEqual([0, true])
  expect(result.durationMs).toBeGreaterThanOrEqual(700)
  expect(result.cells[0].trials.total + result.cells[1].trials.total).toBe(logOf(cwd).length)
})

test('--max-failures stops at the first failing trial, and lists what did not run', async () => {
  const cwd = project({ 'a.mjs': logging('a', FAIL), 'b.mjs': logging('b') })
  const { exitCode, result } = await run(cwd, 'a.mjs', 'b.mjs', '--repeat', '50', '--max-failures', '1', '--jobs', '1')
  expect(result).toMatchObject({ complete: false, unfinished: ['default/serial/b'], cells: [{ outcome: 'failed' }] })
  expect(result.notices.join()).toContain('--max-failures 1')
  expect([exitCode, logOf(cwd)]).toEqual([1, ['a']])
})

test('cells keep to their group and order, are told their cores, and are skipped after a failure', async () => {
  const hold = `fs.mkdirSync(here('held')); await new Promise((go) => setTimeout(go, 100)); fs.rmdirSync(here('held'))`
  const workloads = {
    late: { file: 'late.mjs', after: 'held', resources: { cores: 1 } },
    held: { file: 'held.mjs', group: 'db' },
    never: { file: 'late.mjs', after: 'bad' },
    bad: 'bad.mjs',
  }
  const cwd = project({
    ...config({ workloads }),
    'held.mjs': logging('held', hold),
    'late.mjs': logging('late', `ctx.metric('cores', Number(process.env.ISOMATRIX_GRANTED_CORES))`),
    'bad.mjs': logging('bad', FAIL),
  })
  const { result } = await run(cwd, '--repeat', '2', '--jobs', '4')
  expect(result.cells).toMatchObject([
    { outcome: 'passed', metrics: { cores: { values: [1, 1] } } },
    { outcome: 'passed' },
    { outcome: 'skipped', message: 'It comes after default/serial/bad, which was not as expected (failed).' },
    { outcome: 'failed' },
  ])
  expect(logOf(cwd).filter((name) => name !== 'bad')).toEqual(['held', 'held', 'late', 'late'])
})

test.each([
  [['--memory', '900T'], 'default/serial/a can never start: it needs at least 943718400 MB of memory'],
  [['--workers', '1000000'], '--workers'],
])('%j is refused before anything is written', async (args, message) => {
  const cwd = project({ 'a.mjs': logging('a') })
  const { exitCode, stderr } = await isomatrix(['run', 'a.mjs', ...args], { cwd })
  expect(stderr).toContain(message)
  expect([exitCode, existsSync(join(cwd, '.isomatrix'))]).toEqual([2, false])
})

test('cells that wait for each other are refused with the cycle', async () => {
  const cells = [cellOf('a', { workload: { after: ['b'] } }), cellOf('b', { workload: { after: ['a'] } })]
  await expect(runCells(cells, { seed: 1, out: null })).rejects.toThrow(
    'default/serial/a → default/serial/b → default/serial/a',
  )
})

test('a skip is ok unless skips are forbidden, and only skips mean that no cell ran', async () => {
  const file = join(project({ 'a.mjs': logging('a') }), 'a.mjs')
  const cells = [cellOf('a', { workload: { file } }), cellOf('b', { skip: 'Not here.' })]
  const results = await Promise.all([
    runCells(cells, { seed: 1, out: null }),
    runCells(cells, { seed: 1, out: null, noSkips: true }),
    runCells(cells.slice(1), { seed: 1, out: null }),
  ])
  expect(results.map(({ ok, exitCode, cells }) => [ok, exitCode, cells.at(-1).ok])).toEqual([
    [true, 0, true],
    [false, 1, false],
    [false, 3, true],
  ])
})

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s prints and saves the results so far, after SIGUSR1 has shown them', async (signal, code) => {
  const cwd = project({
    'a.mjs': logging('a'),
    'b.mjs': logging('b', 'await waitWhile("b.mjs")'),
    'c.mjs': logging('c'),
  })
  const args = ['run', '*.mjs', ...ONE_CALL, '--jobs', '1', '--reporter', 'json']
  const { child } = await startUntil(args, cwd, (log) => log.includes('b'))
  child.kill('SIGUSR1')
  await new Promise((resolve) => child.stderr.on('data', (text) => text.includes('waiting') && resolve()))
  child.kill(signal)
  const { exitCode, stdout, stderr } = await child
  expect(stderr).toMatch(/1 waiting, 1 running, 1 done\n.*serial\/c\n.*serial\/b \(trial 0, .*\n.*serial\/a \(passed\)/)
  expect(exitCode).toBe(code)
  const result = JSON.parse(stdout)
  expect(result).toMatchObject({ ok: false, complete: false, exitCode: code, cells: [{ workload: 'a', ok: true }] })
  expect(result.unfinished).toEqual(['default/serial/b', 'default/serial/c'])
  expect(JSON.parse(readFileSync(join(cwd, '.isomatrix/runs/latest/result.json'), 'utf8'))).toEqual(result)
})

test('a run by --duration that is stopped still reports the trials of its cells', async () => {
  const cwd = project({ 'a.mjs': logging('a'), 'b.mjs': logging('b') })
  const args = ['run', '*.mjs', ...ONE_CALL, '--jobs', '1', '--duration', '1h', '--reporter', 'json']
  const { child } = await startUntil(args, cwd, (log) => log.length >= 5)
  child.kill('SIGINT')
  const { cells, complete } = JSON.parse((await child).stdout)
  expect(logOf(cwd).slice(0, 4)).toEqual(['a', 'b', 'a', 'b'])
  expect([complete, ...cells.map(({ trials }) => trials.total >= 2)]).toEqual([false, true, true])
})

test('a record that cannot grow gives exit code 4 and blames no workload', async () => {
  const cwd = project({ 'a.mjs': 'export default () => {}' })
  const command = [process.execPath, CLI, 'run', 'a.mjs', ...ONE_CALL, '--repeat', '500', '--reporter', 'json']
  const options = { cwd, env: cleanEnv(), extendEnv: false, reject: false }
  const { exitCode, stdout } = await execa('prlimit', ['--fsize=6000', ...command], options)
  const result = JSON.parse(stdout)
  expect(result.notices.join()).toMatch(/Could not record the run in .*EFBIG/)
  expect([exitCode, result.ok, result.cells]).toEqual([4, false, []])
})

test('running out of descriptors while recording gives exit code 4', async () => {
  const cwd = project({
    'a.mjs': 'export default () => {}',
    // From the end of the one cell, whatever descriptor is closed is taken at once: none is left for result.json.
    'main.mjs': `import { openSync } from 'node:fs'
      import { createHook } from 'node:async_hooks'
      import { runMatrix } from '${new URL('../../../dist/index.js', import.meta.url)}'
      const exhaust = () => { try { for (;;) openSync('a.mjs') } catch {} }
      const { stdout } = process
      const config = { workloads: 'a.mjs', modes: ['serial'], compare: false, out: 'run' }
      const onEvent = ({ type }) => type === 'cell-end' && createHook({ before: exhaust }).enable()
      stdout.write(JSON.stringify(await runMatrix(config, { onEvent })))`,
  })
  const options = { cwd, env: cleanEnv(), extendEnv: false }
  const result = JSON.parse((await execa('prlimit', ['--nofile=128', process.execPath, 'main.mjs'], options)).stdout)
  expect(result).toMatchObject({ exitCode: 4, ok: false, cells: [{ outcome: 'passed' }] })
  expect(result.notices.join()).toMatch(/Could not record the run in .*EMFILE.*ulimit -n/)
})

const [a, b] = [cellOf('a'), cellOf('b')]
const endA = ({ emit }) => emit({ type: 'cell-end', result: { ...unrunCell(a, 'skipped', ''), outcome: 'passed' } })

test.each([
  ['throws', () => Promise.reject(new Error('the queue is gone')), 'the queue is gone'],
  ['forgets a cell', () => {}, 'The executor ended early: 1 of 2 cells had not finished.'],
])('an executor that %s gives exit code 4, and the results so far are saved', async (_, then, message) => {
  const out = project()
  const result = await runCells([a, b], { seed: 1, out, executor: async (_cells, context) => then(endA(context)) })
  expect(result).toMatchObject({ exitCode: 4, cells: [{ id: a.id }], unfinished: [b.id] })
  expect(result.notices.join()).toContain(message)
  expect(readRecord(out).result).toEqual(result)
})

test('a report that cannot be delivered is a failure of the harness, in the record too', async () => {
  const out = project()
  const listener = ({ type }) => type === 'run-end' && readFileSync(join(out, 'absent'))
  const options = { seed: 1, out, listeners: [listener], executor: async (_cells, context) => endA(context) }
  await expect(runCells([a], options)).rejects.toMatchObject({ exitCode: 4 })
  expect(readRecord(out).result).toMatchObject({ ok: false, exitCode: 4 })
})
