// Times the layer that ISOMATRIX_LAYER names, for layers.mjs. A process can have only one layer.
import { median } from './support/figures.mjs'

/** @type {typeof import('../../harness/reference/index.js')} */
const { getNumThreads, matmul, setNumThreads } = await import(new URL('../../dist/reference.js', import.meta.url).href)

// `b` fits in a core's own cache, so the product is bound by arithmetic and not by memory.
const shape = { rows: 4096, inner: 256, columns: 128 }
const a = new Float64Array(shape.rows * shape.inner).map(Math.random)
const b = new Float64Array(shape.inner * shape.columns).map(Math.random)

console.log(JSON.stringify(whyMissing() ?? measure(Number(process.argv[2]))))

function whyMissing() {
  try {
    getNumThreads()
    return null
  } catch (error) {
    return { skipped: /** @type {Error} */ (error).message }
  }
}

/** @param {number} rounds */
function measure(rounds) {
  for (let warmUp = 0; warmUp < rounds; warmUp++) time(2)
  // In turns, so that a change in the machine's speed touches both alike.
  const pairs = Array.from({ length: rounds }, () => ({ one: time(1), two: time(2) }))
  const oneThreadMs = median(pairs.map(({ one }) => one))
  const twoThreadsMs = median(pairs.map(({ two }) => two))
  return { oneThreadMs, twoThreadsMs, speedup: oneThreadMs / twoThreadsMs }
}

/** @param {number} threads */
function time(threads) {
  setNumThreads(threads)
  const start = performance.now()
  matmul(a, b, shape)
  return performance.now() - start
}
