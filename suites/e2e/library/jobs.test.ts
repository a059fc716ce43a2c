import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { isolatedMap, runJobs } from '../../../harness/api/jobs/run-jobs.js'
import { project, ROOT } from '../../support/cli.js'

const moduleOf = (source) => join(project({ 'module.mjs': source }), 'module.mjs')

/** Notes when it starts and ends. Given a file to meet at, it waits there for one more process. */
const TIMED = `
import { appendFileSync, readFileSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
export default async (meeting) => {
  const start = process.hrtime.bigint()
  if (meeting) appendFileSync(meeting, 'x')
  while (meeting && readFileSync(meeting).length < 2) await setTimeout(10)
  await setTimeout(150)
  return { start, end: process.hrtime.bigint() }
}`

function mostAtOnce(results) {
  expect(results.map(({ outcome }) => outcome)).toEqual(results.map(() => 'passed'))
  const spans = results.map(({ value }) => value)
  return Math.max(...spans.map((a) => spans.filter((b) => b.start <= a.start && a.start < b.end).length))
}

test('processes of one group take turns, while another overlaps them', async () => {
  const module = moduleOf(TIMED)
  const meeting = [join(project(), 'meeting')]
  const grouped = [meeting, [], []].map((args) => ({ module, args, group: 'db' }))
  const results = await runJobs([...grouped, { module, args: meeting }], { capacity: { cores: 4 } })
  expect(mostAtOnce(results.slice(0, 3))).toBe(1)
  expect(mostAtOnce(results)).toBe(2)
})

test('processes with a load of 0.4 run two at a time on four cores', async () => {
  const meeting = join(project(), 'meeting')
  const options = { capacity: { cores: 4 }, resources: { load: 0.4 } }
  expect(mostAtOnce(await isolatedMap(moduleOf(TIMED), [[meeting, meeting, null, null]], options))).toBe(2)
})

test('isolatedMap gives each call a process, keeps the order and broadcasts', async () => {
  const module = moduleOf(`export default async (ms, extra) => {
    await new Promise((resolve) => setTimeout(resolve, ms))
    return { ms, extra, pid: process.pid, env: [process.env.ISOMATRIX_GRANTED_CORES, process.env.GIVEN] }
  }`)
  const extra = new Map([[1n, Number.NaN]])
  const options = { capacity: { cores: 6 }, resources: { cores: 2 }, env: { GIVEN: 'yes' } }
  const values = (await isolatedMap(pathToFileURL(module), [[300, 0, 1], [extra]], options)).map(({ value }) => value)
  expect(values).toMatchObject([300, 0, 1].map((ms) => ({ ms, extra, env: ['2', 'yes'] })))
  expect(new Set([process.pid, ...values.map(({ pid }) => pid)]).size).toBe(4)
})

test('a call that crashes, throws, exits or can never end has its outcome in its place', async () => {
  const module = moduleOf(`export default (how) => {
    if (how === 'crash') process.kill(process.pid, 'SIGSEGV')
    if (how === 'throw') throw new Error('no luck')
    if (how === 'exit') process.exit(0)
    return how === 'hang' ? new Promise(() => {}) : how
  }`)
  expect(await isolatedMap(module, [['crash', 'throw', 'exit', 'hang', 'fine']])).toMatchObject([
    { ok: false, outcome: 'crashed', signal: 'SIGSEGV' },
    { ok: false, outcome: 'failed', message: expect.stringContaining('no luck') },
    { ok: false, outcome: 'exited' },
    { ok: false, outcome: 'deadlocked' },
    { ok: true, value: 'fine' },
  ])
})

test('a call that spins is killed at the timeout', async () => {
  const results = await isolatedMap(moduleOf('export default () => { for (;;); }'), [[1]], { timeout: '300ms' })
  expect(results).toMatchObject([{ ok: false, outcome: 'timed-out' }])
})

test('arguments and results far larger than a pipe do not block', async () => {
  const module = moduleOf('export default (given) => new Uint8Array(20e6).fill(given.at(-1))')
  const [{ value, message }] = await isolatedMap(module, [[new Uint8Array(5e6).fill(7)]])
  expect([message, value.length, value.at(-1)]).toEqual([null, 20e6, 7])
})

test('isolatedMap refuses unequal lists, and makes no call for an empty one', async () => {
  const module = moduleOf('export default () => {}')
  await expect(isolatedMap(module, [[1, 2], [1], [1, 2, 3]])).rejects.toThrow('the lengths 2, 1, 3')
  await expect(isolatedMap(module, [1, 2])).rejects.toThrow('one list for each parameter')
  expect(await isolatedMap(module, [[], [1]])).toEqual([])
})

test('SIGUSR1 prints what is waiting, running and done', async () => {
  const script = moduleOf(`
    import { once } from 'node:events'
    import { runJobs } from '${pathToFileURL(join(ROOT, 'dist/index.js'))}'
    const alive = setInterval(() => {}, 1000)
    const ask = () => process.kill(process.pid, 'SIGUSR1') && once(process, 'SIGUSR1')
    await runJobs([{ id: 'a', run() {} }, { id: 'b', run: ask }, { id: 'c', run() {} }], { jobs: 1 })
    clearInterval(alive)`)
  const { stderr } = await execa(process.execPath, [script])
  expect(stderr).toBe('isomatrix: 1 waiting, 1 running, 1 done\n  waiting  c\n  running  b\n  done     a (passed)')
})
