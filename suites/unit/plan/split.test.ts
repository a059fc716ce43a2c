import fc from 'fast-check'
import { expect, test } from 'vitest'
import { seededRandom } from '../../../harness/model/random.js'
import { parseShard } from '../../../harness/plan/config/units.js'
import { estimateCells, estimateRun } from '../../../harness/plan/cost/model.js'
import { cellsOfShard } from '../../../harness/plan/shards.js'
import { cellsFor, idsOf, named, timingOf } from '../../e2e/run/scale/support.js'

const shardsOf = (cells, count, timings = []) =>
  Array.from({ length: count }, (_, index) => cellsOfShard(cells, { index: index + 1, count }, timings))

test('each cell is in one shard, whatever the order of the cells and whichever this machine skips', async () => {
  const all = await cellsFor(named(10), { modes: ['serial', 'threads', 'fork'] })
  const times = fc.array(fc.nat(5000), { maxLength: all.length })
  const property = fc.property(fc.shuffledSubarray(all), fc.integer({ min: 1, max: 40 }), times, (cells, count, ms) => {
    const timings = ms.map((trialMs, index) => timingOf(all[index], trialMs))
    const split = (some) => shardsOf(some, count, timings).map((shard) => idsOf(shard).sort())
    expect(split(cells).flat().sort()).toEqual(idsOf(cells).sort())
    const elsewhere = cells.map((cell, index) => ({ ...cell, skip: index % 3 ? null : 'not here' })).reverse()
    expect(split(elsewhere)).toEqual(split(cells))
  })
  fc.assert(property, { seed: 7, numRuns: 60 })
})

test('without timings, shards differ by one cell at most', async () => {
  expect(shardsOf(await cellsFor(named(10)), 4).map((shard) => shard.length)).toEqual([3, 3, 2, 2])
})

test('with timings that vary a hundredfold, the longest of four shards is within 15% of their mean', async () => {
  const cells = await cellsFor(named(12), { modes: ['serial', 'threads', 'fork', 'spawn'] })
  const excesses = (useTimings) =>
    Array.from({ length: 20 }, (_, seed) => {
      const random = seededRandom(seed)
      const ms = new Map(cells.map((cell) => [cell, 50 * 100 ** random()]))
      const timings = useTimings ? cells.map((cell) => timingOf(cell, ms.get(cell))) : []
      const totals = shardsOf(cells, 4, timings).map((shard) => shard.reduce((sum, cell) => sum + ms.get(cell), 0))
      return Math.max(...totals) / (totals.reduce((a, b) => a + b) / 4)
    })
  expect(Math.max(...excesses(true))).toBeLessThan(1.15)
  expect(Math.max(...excesses(false))).toBeGreaterThan(1.15)
})

test('a cell is in the shard of those that it comes after', async () => {
  const cells = await cellsFor({ a: {}, b: { after: 'a' }, c: {}, d: { after: ['b', 'c'] }, e: {} })
  expect(shardsOf(cells, 3).map((shard) => shard.map(({ workload }) => workload.name).join(''))).toEqual([
    'abcd',
    'e',
    '',
  ])
})

test.each(['0/4', '5/4', '1/0', '1', '1/2/3', 'a/b', '-1/2', '1.5/2', '1/99999'])('the shard %s is refused', (text) => {
  expect(() => parseShard(text, '--shard')).toThrow(`Bad shard "${text}" in --shard`)
})

test('a cell costs its recorded time, or that of the cells most like it', async () => {
  const cells = await cellsFor({ a: {}, b: {}, fresh: {} }, { modes: ['serial', 'fork'], repeat: 2 })
  const [serialA, serialB, , forkA] = cells
  const timings = [timingOf(serialA, 10), timingOf(serialB, 30), timingOf(forkA, 500)]
  const estimates = estimateCells(cells, timings)
  expect(cells.map(({ id }) => estimates[id])).toEqual([20, 60, 60, 1000, 60, 1000])
  expect([1, 2, 100].map((jobs) => estimateRun(cells, estimates, jobs))).toEqual([2200, 1100, 500])
  expect(estimateRun(cells, estimateCells(cells, []), 2)).toBeNull()
})

test("a host profile scales by speed and adds the reading of each of the cell's files once", async () => {
  const [cell] = await cellsFor({ a: {} })
  const host = { speed: 4, bandwidth: 1000, sizeOf: (file) => (file === '/addon.node' ? 2000 : 500) }
  const timings = [timingOf(cell, 400, ['/addon.node', '/addon.node'])]
  expect(estimateCells([cell], timings, host)).toEqual({ [cell.id]: 100 + 2500 })
})
