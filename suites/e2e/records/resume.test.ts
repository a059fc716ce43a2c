import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeEach, expect, test } from 'vitest'
import { unrunCell } from '../../../harness/record/trial-totals.js'
import { runCells } from '../../../harness/run/run-cells.js'
import { isomatrix, isomatrixJson, project } from '../../support/cli.js'
import { letCellsWrite } from '../../support/view.js'
import { cellOf, eventsOf, logging, logOf, ONE_CALL, startUntil, trialOf } from './support.js'

beforeEach(letCellsWrite)

const LATEST = '.isomatrix/runs/latest'

test('after SIGKILL, report shows the finished cells and --resume runs only the rest', async () => {
  const secondWaits = `if (fs.readFileSync(here('log'), 'utf8').endsWith('b\\nb\\n')) await waitWhile('gate')`
  const cwd = project({
    'a.mjs': logging('a', 'throw new Error("no luck")'),
    'b.mjs': logging('b', secondWaits),
    'c.mjs': logging('c'),
    gate: '',
  })
  const args = ['run', '*.mjs', ...ONE_CALL, '--repeat', '2', '--jobs', '1', '--seed', 'random']
  const { child } = await startUntil(args, cwd, (log) => log.length === 4)
  const [early, live] = await Promise.all([
    isomatrix([...args, '--resume'], { cwd }),
    isomatrixJson(['report', LATEST], { cwd }),
  ])
  expect([early.exitCode, early.stderr]).toEqual([2, expect.stringContaining(`Process ${child.pid} is still writing`)])
  expect(live.result.notices.join()).toContain('may still be running')
  child.kill('SIGKILL')
  await child
  appendFileSync(join(cwd, LATEST, 'events.jsonl'), '{"type":"cell-end","result":{"id":"default/ser')

  const [report, pretty] = await Promise.all([
    isomatrixJson(['report', LATEST], { cwd }),
    isomatrix(['report', LATEST], { cwd }),
  ])
  expect(report.result).toMatchObject({
    ok: false,
    complete: false,
    cells: [{ workload: 'a', outcome: 'failed' }],
    unfinished: ['default/serial/b', 'default/serial/c'],
  })
  expect(report.exitCode).toBe(4)
  expect(pretty.stdout).toMatch(/no luck/)
  expect(pretty.stdout).toMatch(/incomplete/)

  rmSync(join(cwd, 'gate'))
  const { result, exitCode } = await isomatrixJson([...args, '--resume'], { cwd })
  expect(logOf(cwd).join('')).toBe('aabb' + 'bcc')
  expect(result).toMatchObject({ complete: true, seed: report.result.seed, folder: report.result.folder })
  expect(result.cells.map(({ ok, trials }) => `${ok} ${trials.total}`)).toEqual(['false 2', 'true 2', 'true 2'])
  expect(exitCode).toBe(1)
  expect(eventsOf(result.folder).filter(({ type }) => type === 'trial-end')).toHaveLength(6)
})

function twoCells() {
  const folder = project({ 'a.mjs': logging('a'), 'b.mjs': logging('b') })
  const cells = ['a', 'b'].map((name) => cellOf(name, { workload: { file: join(folder, `${name}.mjs`) } }))
  return { folder, cells, options: { seed: 1, out: join(folder, 'run') } }
}

/** An executor that reports these events and stops. */
const telling =
  (...events) =>
  async (_, { emit }) =>
    events.forEach(emit)

test.each([
  ['other cells', ({ cells }) => cells.pop(), 'its cell default/serial/b is not selected now'],
  ['other settings', ({ cells }) => cells[1].workers++, '"workers" of default/serial/b is not what it was'],
  ['other flags', ({ options }) => Object.assign(options, { noSkips: true }), '--no-skips'],
  ['other code', ({ folder }) => appendFileSync(join(folder, 'a.mjs'), '\n'), 'a.mjs has changed'],
  ['a damaged line', ({ folder }) => writeFileSync(join(folder, 'run/events.jsonl'), '{"ty\n{}\n'), 'Line 1 of'],
])('a run is not resumed with %s, and its record stays', async (_, change, message) => {
  const run = twoCells()
  await runCells(run.cells, { ...run.options, executor: telling() })
  const saved = readFileSync(join(run.folder, 'run/result.json'), 'utf8')
  change(run)
  await expect(runCells(run.cells, { ...run.options, resume: true })).rejects.toThrow(message)
  expect(readFileSync(join(run.folder, 'run/result.json'), 'utf8')).toBe(saved)
})

test("a resumed run tries a cell again after the harness's own error", async () => {
  const { folder, cells, options } = twoCells()
  const events = cells.flatMap((cell) => [
    { type: 'trial-end', cell: cell.id, result: trialOf(0, 'harness-error') },
    { type: 'cell-end', result: unrunCell(cell, 'harness-error', 'The disk is full.') },
  ])
  expect((await runCells(cells, { ...options, executor: telling(...events) })).exitCode).toBe(4)
  expect(await runCells(cells, { ...options, resume: true })).toMatchObject({ exitCode: 0, complete: true })
  expect(await runCells(cells, { ...options, resume: true })).toMatchObject({ exitCode: 0, cells: { length: 2 } })
  expect(logOf(folder).sort()).toEqual(['a', 'b'])
})

test('a failure from before the stop is not lost, even to an executor that starts the cell afresh', async () => {
  const { folder, cells, options } = twoCells()
  cells[0].repeat = 2
  cells[1].workload.after = ['a']
  const crash = { type: 'trial-end', cell: cells[0].id, result: trialOf(0, 'crashed') }
  const pass = { type: 'cell-end', result: { ...unrunCell(cells[0], 'skipped', ''), outcome: 'passed' } }
  await runCells(cells, { ...options, executor: telling(crash) })
  await runCells(cells, { ...options, resume: true, executor: telling(pass) })
  const result = await runCells(cells, { ...options, resume: true })
  expect(result).toMatchObject({ exitCode: 1, cells: [{ outcome: 'crashed' }, { outcome: 'skipped' }] })
  expect(logOf(folder)).toEqual([])
})

test('a random cell is resumed with its recorded plan, but not with another expectation for the same plan', async () => {
  const { cells, options } = twoCells()
  const first = { ...cells[0], plan: ['threads', 'fork'], expected: { outcome: 'crashed', sometimes: true } }
  const run = (cell, resume) => runCells([cell], { ...options, resume, executor: telling() })
  await run(first, false)
  const stricter = { ...first, expected: { outcome: 'passed' } }
  await expect(run(stricter, true)).rejects.toThrow('"expected" of default/serial/a is not what it was')
  expect(await run({ ...stricter, seed: 2, plan: ['spawn', 'fork'] }, true)).toMatchObject({ seed: 1 })
})
