import { describe, expect, test } from 'vitest'
import { mapReduce } from '../../../../harness/map-reduce/map-reduce.js'
import { project } from '../../../support/cli.js'
import { MODES, startPool } from './support.js'

describe.each(MODES)('%s', (mode) => {
  test('an error fails its round once the slices under way have ended, and the pool goes on', async () => {
    const pool = await startPool({ mode })
    await expect(pool.act('throwFirst', { end: 2 }, { count: 2 })).rejects.toMatchObject({
      message: 'The slice from 0 to 1 failed: bad row',
      cause: { name: 'RangeError', stack: expect.stringContaining('act.mjs') },
    })
    expect(pool.shared.data[1]).toBe(-1)
    await expect(pool.act('never')).rejects.toThrow('a promise that can never settle')
    await expect(pool.act('unclonable')).rejects.toThrow('Its summary cannot be cloned')
    await expect(pool.act('echo', { end: 2 }, { value() {} })).rejects.toThrow('could not be cloned')
    expect((await pool.act('echo', { end: 2 }, { value: 1 })).value).toEqual([1, 1])
    await pool.close()
  })

  test.each([
    ['exit', 'exited with code 0'],
    mode === 'threads' ? ['uncaught', 'died of an uncaught error (stray)'] : ['kill', 'died of SIGKILL'],
  ])('a worker lost to %s fails the round while another spins, and every later round', async (fault, how) => {
    const pool = await startPool({ mode })
    await expect(pool.act('fault', { end: 2 }, { fault, count: 2 })).rejects.toThrow(`worker 0 ${how}.`)
    await expect(pool.act('bounds')).rejects.toThrow(`worker 0 ${how}.`)
    await pool.close()
  })

  test('the timeout ends workers that never finish loading', async () => {
    const folder = project({ 'map.mjs': 'for (;;);' })
    const options = { mode, workers: 1, shared: {}, reduce: Math.max, timeout: '200ms' }
    await expect(mapReduce(`${folder}/map.mjs`, options)).rejects.toThrow(/did not load .*map.mjs within 200 ms/)
  })

  test('the timeout ends a round that never would', async () => {
    const pool = await startPool({ mode, workers: 1 })
    await expect(pool.act('spinQuietly', { end: 1, timeout: 50 })).rejects.toThrow('did not end within 50 ms')
    await pool.close()
  })

  test("aborting rejects the round with the signal's reason", async () => {
    const controller = new AbortController()
    const pool = await startPool({ mode, workers: 1, signal: controller.signal })
    const round = pool.act('spinQuietly')
    setImmediate(() => controller.abort('enough'))
    await expect(round).rejects.toBe('enough')
    await pool.close()
  })

  test('close rejects if a worker does not end cleanly', async () => {
    const pool = await startPool({ mode, workers: 1 })
    await pool.act('failAtExit')
    await expect(pool.close()).rejects.toThrow('worker 0 exited with code 7 while stopping.')
  })

  test.each([
    ['throw new Error("no licence")', /cannot load .*map.mjs: no licence/],
    ['export const map = () => 1', 'default export must be a function'],
    ['process.exit(3)', 'exited with code 3'],
  ])('a module that says %s is refused at the start', async (source, message) => {
    const folder = project({ 'map.mjs': source })
    await expect(mapReduce(`${folder}/map.mjs`, { mode, workers: 1, shared: {}, reduce: Math.max })).rejects.toThrow(
      message,
    )
  })
})

test.each([
  [{ workers: 0 }, '`workers` must be a whole number from 1 to 256. Got 0.'],
  [{ workers: 1e6 }, '`workers` must be a whole number from 1 to 256'],
  [{ mode: 'fork' }, "`mode` must be 'threads' or 'processes'. Got 'fork'."],
  [{ reduce: undefined }, '`reduce` must be a function'],
  [{ timeout: 'soon' }, 'Give a duration'],
  [{ shared: new Float64Array(1) }, '`shared` must hold typed arrays by name'],
  [{ shared: { rows: [1, 2] } }, 'shared.rows must be a typed array'],
  [{ shared: { rows: { type: Int8Array, length: -1 } } }, 'shared.rows must be a typed array'],
  [{ shared: { rows: { type: Int8Array, length: 2 ** 50 } } }, /needs? 1125899906842624 bytes/],
])('the options %o are refused', async (options, message) => {
  await expect(startPool(options)).rejects.toThrow(message)
})

test('a bad range is refused', async () => {
  const pool = await startPool({ workers: 1 })
  await expect(pool.round({ start: 3, end: 2 })).rejects.toThrow('`end` must be a whole number of at least 3. Got 2.')
  await expect(pool.round()).rejects.toThrow('`end` must be a whole number')
  await expect(pool.round({ end: 2, slices: 0 })).rejects.toThrow('`slices` must be a whole number from 1')
})
