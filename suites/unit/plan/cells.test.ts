import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MODE_NAMES } from '../../../harness/model/modes.js'
import { resolveConfig } from '../../../harness/plan/config/resolve.js'
import { cellsOf } from '../../../harness/plan/matrix/build.js'
import { fixture } from '../../support/cli.js'

const file = fixture('healthy/healthy.cjs')
const ABORTS = { outcome: 'crashed', signal: 'SIGABRT', in: 'all-workers' }
const RACES = { outcome: 'wrong-result', in: 'worker', sometimes: true }

const resolve = async (config) => ({
  ...(await resolveConfig({ workloads: { w: file }, ...config }, { env: {} })),
  unsupported: {},
})
const faulty = (cells) => cells.filter(({ expected }) => expected.outcome !== 'passed').map(({ id }) => id)

test('there is a cell for each backend, mode and workload', async () => {
  const config = await resolve({
    backends: { a: {}, b: {} },
    modes: ['fork', 'serial'],
    workloads: { x: file, y: file },
  })
  expect(cellsOf(config).map(({ id }) => id)).toEqual(
    'a/fork/x a/fork/y a/serial/x a/serial/y b/fork/x b/fork/y b/serial/x b/serial/y'.split(' '),
  )
})

test('declared safety decides which modes must fault', async () => {
  const config = await resolve({
    backends: { safe: { threadSafe: true, forkSafe: true }, f: { forkSafe: ABORTS }, t: { threadSafe: RACES } },
    modes: MODE_NAMES.filter((mode) => mode !== 'random'),
  })
  const atOnce = ['threads', 'main-first', 'hammer', 'terminate-idle', 'terminate', 'exit-busy', 'worker-throw']
  const threaded = atOnce.map((mode) => `t/${mode}/w`)
  expect(faulty(cellsOf(config))).toEqual(['f/fork-after-parallel/w', ...threaded])
  expect(faulty(cellsOf({ ...config, workers: 1 }))).toEqual(['f/fork-after-parallel/w'])
})

test('the last matching rule wins, over declared safety too', async () => {
  const config = await resolve({
    backends: { a: { threadSafe: RACES }, b: {} },
    modes: ['serial', 'threads'],
    expect: [
      { outcome: 'failed' },
      { backend: 'A', mode: ['threads', 'terminate'], outcome: 'passed' },
      { backend: 'b', mode: 'serial', workload: 'w', outcome: 'exited', exitCode: 3 },
    ],
  })
  expect(cellsOf(config).map(({ expected }) => expected)).toEqual([
    { outcome: 'failed' },
    { outcome: 'passed' },
    { outcome: 'exited', exitCode: 3 },
    { outcome: 'failed' },
  ])
})

test('a random cell expects the faults of its plan, in the workers that cause them', async () => {
  const config = await resolve({
    backends: { u: { threadSafe: RACES, forkSafe: ABORTS } },
    modes: ['random', 'fork-after-parallel'],
  })
  const cases = new Set()
  const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 8 }), (seed, workers) => {
    const [{ plan, expected }] = cellsOf({ ...config, seed, workers })
    const having = (kind) => plan.flatMap((each, worker) => (each === kind ? [worker] : []))
    const aborts = having('fork-after-parallel').length > 0 && { ...ABORTS, workers: having('fork-after-parallel') }
    const races = having('threads').length > 1 && { ...RACES, workers: having('threads') }
    expect(plan).toHaveLength(workers)
    expect(new Set(plan).size).toBeGreaterThanOrEqual(Math.min(2, workers))
    expect(expected).toEqual(aborts && races ? { ...aborts, or: [races] } : aborts || races || { outcome: 'passed' })
    cases.add(`${Boolean(aborts)} ${Boolean(races)}`)
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
  expect(cases.size).toBe(4)
})

test('a plan follows from the seed and the workload alone', async () => {
  const config = await resolve({
    backends: { a: {}, b: {} },
    modes: ['random'],
    workloads: { x: file, y: file },
    workers: 16,
  })
  const plans = (changes) => cellsOf({ ...config, ...changes }).map(({ plan }) => plan.join())
  const [ax, ay, bx] = plans({})
  expect(bx).toBe(ax)
  expect(ay).not.toBe(ax)
  expect(plans({ workloads: config.workloads.slice(1) })[0]).toBe(ay)
  expect(plans({ seed: 2 })[0]).not.toBe(ax)
})

test('a plan has the fork(2) modes that are selected and can run, and no others', async () => {
  const config = await resolve({ modes: ['random', 'os-fork', 'forkserver'], workers: 200 })
  const [random, , forkserver] = cellsOf({ ...config, unsupported: { forkserver: 'No helper.' } })
  expect(new Set(random.plan)).toEqual(new Set(['threads', 'fork', 'spawn', 'os-fork']))
  expect([random.skip, forkserver.skip]).toEqual([null, 'No helper.'])
})

test('a matrix past the limit is refused with its numbers', async () => {
  const many = (count, value) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`n${index}`, value]))
  const config = await resolve({ backends: many(201, {}), workloads: many(100, file) })
  expect(() => cellsOf(config)).toThrow(/100500 cells \(201 backends × 5 modes × 100 workloads.*limit is 100000/)
})
