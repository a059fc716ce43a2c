import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { mapReduce } from '../../../../harness/map-reduce/map-reduce.js'
import { cut } from '../../../../harness/map-reduce/round.js'
import { project } from '../../../support/cli.js'
import { MODES, startPool } from './support.js'

describe.each(MODES)('%s', (mode) => {
  test('the same distinct workers serve every round', async () => {
    const pool = await startPool({ mode })
    const first = (await pool.act('identify')).value
    const second = (await pool.act('identify')).value
    expect(new Set(first.map(({ pid, threadId }) => `${pid}/${threadId}`)).size).toBe(2)
    expect(first.map(({ pid }) => pid === process.pid)).toEqual([mode === 'threads', mode === 'threads'])
    expect(second).toEqual(first.map((worker) => ({ ...worker, calls: 2 })))
  })

  test('writes are seen in both directions, and outlast the workers', async () => {
    const pool = await startPool({ mode })
    await pool.act('double', { end: 5 })
    expect([...pool.shared.data]).toEqual([2, 4, 6, 8, 10])
    pool.shared.data[3] = 100
    await pool.act('double', { start: 2, end: 4 })
    await pool.close()
    expect([...pool.shared.data]).toEqual([2, 4, 12, 200, 10])
  })

  test('arrays of any type and length arrive whole, as do arguments and summaries', async () => {
    const shared = {
      odd: Buffer.from([1, 2, 3]),
      empty: new Float32Array(0),
      view: BigInt64Array.of(1n, -2n, 3n).subarray(1),
      zeros: { type: Uint16Array, length: 2 },
    }
    const pool = await startPool({ mode, workers: 1, shared })
    expect((await pool.act('read')).value[0]).toEqual([
      ['odd', 'Uint8Array', [1, 2, 3]],
      ['empty', 'Float32Array', []],
      ['view', 'BigInt64Array', [-2n, 3n]],
      ['zeros', 'Uint16Array', [0, 0]],
    ])
    const value = new Map([[1n, Float64Array.of(Number.NaN, -0)]])
    expect((await pool.act('echo', { end: 1 }, { value })).value).toEqual([value])
  })

  test('summaries are reduced in slice order, though they arrive backwards', async () => {
    const pool = await startPool({ mode, workers: 3 })
    expect((await pool.act('backwards', { end: 3 }, { count: 3 })).value).toEqual([0, 1, 2])
  })

  test('rounds queue up, more slices than workers too, and close lets them finish', async () => {
    const pool = await startPool({ mode })
    const rounds = [{ end: 7, slices: 5 }, { end: 0 }, { start: 4, end: 5 }].map((range) => pool.act('bounds', range))
    await pool.close()
    const values = (await Promise.all(rounds)).map(({ value }) => value.join(' '))
    expect(values).toEqual(['0,2 2,4 4,5 5,6 6,7', '0,0', '4,5'])
    await expect(pool.act('bounds')).rejects.toThrow('this pool is closed')
  })

  test("a round reports its slowest worker's time, over all of that worker's slices", async () => {
    const pool = await startPool({ mode })
    const { value, slowestWorkerMs, durationMs } = await pool.act(
      'nap',
      { end: 4, slices: 4 },
      { ms: [30, 30, 30, 30] },
    )
    expect(slowestWorkerMs).toBeGreaterThanOrEqual(value.reduce((a, b) => a + b) / 2)
    expect(slowestWorkerMs).toBeLessThan(durationMs)
  })

  test('close lets each worker end by itself', async () => {
    const pool = await startPool({ mode })
    await pool.act('markAtExit')
    await pool.close()
    expect(pool.shared.flags[0]).toBe(2)
  })
})

test.each([
  ['a b#.cjs', "module.exports = require('./length.cjs')"],
  ['map.ts', "import length from './length.cjs'\nexport default (slice: object): number => length(slice)"],
])('a map module may be %s', async (name, source) => {
  const folder = project({ [name]: source, 'length.cjs': 'module.exports = ({ start, end }) => end - start' })
  const pool = await mapReduce(`${folder}/${name}`, { workers: 2, shared: {}, reduce: (a, b) => a * b })
  expect((await pool.round({ end: 7 })).value).toBe(12)
  await pool.close()
})

test('slices cover the range once, in order and evenly', () => {
  const property = fc.property(
    fc.nat(2 ** 31),
    fc.nat(300),
    fc.integer({ min: 1, max: 64 }),
    (start, length, workers) => {
      const slices = cut({ start, end: start + length }, workers)
      const lengths = slices.map((slice) => slice.end - slice.start)
      expect([start, ...slices.map((slice) => slice.end)]).toEqual([
        ...slices.map((slice) => slice.start),
        start + length,
      ])
      expect(slices).toHaveLength(Math.min(workers, Math.max(length, 1)))
      expect(Math.max(...lengths) - Math.min(...lengths)).toBeLessThanOrEqual(1)
    },
  )
  fc.assert(property, { seed: 1 })
})
