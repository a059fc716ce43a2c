import { setImmediate } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { runJobs } from '../../../harness/api/jobs/run-jobs.js'

const capacity = { cores: 4, memory: '1G' }
const run = () => {}
const fail = () => Promise.reject(new Error('no luck'))
const outcomes = (results) => results.map(({ outcome }) => outcome)

test('a failure skips what comes after it, with the reason, and nothing else', async () => {
  const results = await runJobs([
    { id: 'deploy', after: 'test', run },
    { id: 'test', after: ['build'], run },
    { id: 'build', run: fail },
    { id: 'lint', run: () => 7 },
  ])
  expect(results).toMatchObject([
    { ok: false, outcome: 'skipped', message: 'It comes after "test", which was skipped.', granted: null },
    { ok: false, outcome: 'skipped', message: 'It comes after "build", which failed.' },
    { ok: false, outcome: 'failed', message: 'no luck', error: new Error('no luck') },
    { ok: true, outcome: 'passed', value: 7 },
  ])
})

test('a job is told what it got, and an override replaces what it asked for', async () => {
  const resources = { cores: { min: 2, max: 64 }, memory: { min: '1M', max: '8G' } }
  const jobs = ['asked', 'overridden'].map((id) => ({ id, resources, run: ({ cores, memory }) => [cores, memory] }))
  const results = await runJobs(jobs, { capacity, overrides: { overridden: { resources: { cores: 1 } } } })
  expect(results.map(({ value }) => value)).toEqual([
    [4, 2 ** 30],
    [1, 2 ** 30],
  ])
})

test.each([
  [
    [{ id: 'big', resources: { cores: 5 }, run }],
    '"big" can never start: it needs at least 5 cores, and the capacity is 4',
  ],
  [[{ resources: { memory: '2G' }, run }], 'needs at least 2048 MB of memory, and the capacity is 1024 MB'],
  [
    [
      { id: 'x', after: 'a', run },
      { id: 'a', after: 'b', run },
      { id: 'b', after: 'a', run },
    ],
    'start: a → b → a.',
  ],
  [[{ id: 'a', after: 'a', run }], 'a → a'],
  [[{ id: 'a', after: 'ghost', run }], '"a" comes after "ghost", but there is no such job'],
  [
    [
      { id: 'a', run },
      { id: 'a', run },
    ],
    'Two jobs have the id "a"',
  ],
  [[{ resources: { load: 1.5 }, run }], 'Bad value 1.5 for "load" of the job "1"'],
  [[{ resources: { cores: { min: 3, max: 2 } }, run }], 'The minimum 3 is above the maximum 2'],
  [[{ resources: { cores: { min: 3 } }, run }], 'neither an amount nor { min, max }'],
  [[{ groups: 'db', run }], 'Unknown key "groups"'],
  [[{}], 'either a "run" function or a "module"'],
  [[{ module: 'absent.mjs' }], 'There is no module at'],
])('refuses a bad set before any job starts: %#', async (jobs, message) => {
  const first = vi.fn()
  await expect(runJobs([{ run: first }, ...jobs], { capacity })).rejects.toThrow(message)
  expect(first).not.toHaveBeenCalled()
})

test('an override of a job that is not there is refused', async () => {
  await expect(runJobs([{ id: 'a', run }], { overrides: { b: { group: 'db' } } })).rejects.toThrow('"b"')
})

test('a chain longer than the call stack is checked and skipped', async () => {
  const jobs = Array.from({ length: 15_000 }, (_, n) => (n === 14_999 ? { run: fail } : { after: `${n + 1}`, run }))
  expect(outcomes(await runJobs(jobs)).filter((outcome) => outcome === 'skipped')).toHaveLength(14_999)
})

test('an endless source is asked only as there is room, and closed at maxFailures', async () => {
  const log = []
  async function* source() {
    try {
      for (let n = 0; ; n++) {
        log.push(`make ${n}`)
        yield { run: () => setImmediate().then(() => log.push(`end ${n}`) && n > 0 && fail()) }
      }
    } finally {
      log.push('closed')
    }
  }
  expect(outcomes(await runJobs(source(), { jobs: 1, maxFailures: 2 }))).toEqual(['passed', 'failed', 'failed'])
  expect(log).toEqual(['make 0', 'end 0', 'make 1', 'end 1', 'make 2', 'end 2', 'closed'])
})

test('maxFailures lets a running job finish and skips the rest', async () => {
  const results = await runJobs([{ run: fail }, { run: () => setImmediate('late') }, { run }], {
    jobs: 2,
    maxFailures: 1,
  })
  expect(results).toMatchObject([
    { outcome: 'failed' },
    { value: 'late' },
    { message: expect.stringContaining('maxFailures') },
  ])
})

test.each([
  ['throws', fail, 'no luck'],
  ['ends in a cycle', () => ({ id: 'a', after: 'a', run }), 'a → a'],
])('a source that %s rejects only once running jobs have ended', async (_, second, message) => {
  const ended = []
  async function* source() {
    yield { id: 'slow', run: () => setImmediate() }
    yield await second()
  }
  await expect(runJobs(source(), { capacity, onResult: ({ id }) => ended.push(id) })).rejects.toThrow(message)
  expect(ended[0]).toBe('slow')
})

test('an abort reaches running jobs, and does not wait for a silent source', async () => {
  const controller = new AbortController()
  async function* source() {
    yield { run: ({ signal }) => new Promise((resolve) => signal.addEventListener('abort', () => resolve('told'))) }
    controller.abort()
    await new Promise(() => {})
  }
  expect(await runJobs(source(), { capacity, signal: controller.signal })).toMatchObject([{ value: 'told' }])
})

test('jobs that never wait do not keep timers from firing', async () => {
  function* endless() {
    for (;;) yield { run }
  }
  const results = await runJobs(endless(), { signal: AbortSignal.timeout(5) })
  expect(results[0].outcome).toBe('passed')
})
