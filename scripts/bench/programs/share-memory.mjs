// Has four processes each read all of a shared array, then prints their and its own proportional memory, in bytes.
import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'

const WORKERS = 4

/** @type {typeof import('../../../harness/index.js')} */
const { mapReduce } = await import(new URL('../../../dist/index.js', import.meta.url).href)

const length = Number(process.argv[2]) / Float64Array.BYTES_PER_ELEMENT
const pool = await mapReduce(new URL('sum-all.mjs', import.meta.url), {
  mode: 'processes',
  workers: WORKERS,
  shared: { data: { type: Float64Array, length } },
  /** @type {(...summaries: { pid: number, sum: number }[][]) => { pid: number, sum: number }[]} */
  reduce: (...summaries) => summaries.flat(),
})
pool.shared.data.fill(1)
const { value: workers } = await pool.round({ end: WORKERS })
const pids = new Set(workers.filter(({ sum }) => sum === length).map(({ pid }) => pid))
assert.equal(pids.size, WORKERS, 'Each worker must have read all the data.')

let kibibytes = 0
for (const pid of [process.pid, ...pids]) {
  kibibytes += Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1])
}
await pool.close()
process.stdout.write(`${kibibytes * 1024}\n`)
