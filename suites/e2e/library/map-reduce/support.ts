import { onTestFinished } from 'vitest'
import { mapReduce } from '../../../../harness/map-reduce/map-reduce.js'
import { fixture } from '../../../support/cli.js'

export const MODES = ['threads', 'processes']
export const ACT = fixture('map-reduce/act.mjs')

/** A pool over fixtures/map-reduce/act.mjs whose summaries are lists. It is closed when the test ends. */
export async function startPool(options) {
  const pool = await mapReduce(ACT, {
    workers: 2,
    shared: { data: Float64Array.of(1, 2, 3, 4, 5), flags: { type: Int32Array, length: 1 } },
    reduce: (total, summary) => [...total, ...summary],
    ...options,
  })
  onTestFinished(() => pool.close().catch(() => {}))
  return { ...pool, act: (act, range = { end: 2 }, args = {}) => pool.round({ ...range, args: { act, ...args } }) }
}
