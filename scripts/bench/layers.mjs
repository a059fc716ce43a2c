// How much faster each threaded layer multiplies matrices on two threads than on one. Run it to print the figures.
import { fileURLToPath } from 'node:url'
import { execaNode } from 'execa'

/**
 * @typedef {object} LayerSpeedup
 * @property {string} layer
 * @property {number | null} oneThreadMs The median time of one product.
 * @property {number | null} twoThreadsMs
 * @property {number | null} speedup
 * @property {string | null} skipped Why there are no figures.
 */

const THREADED_LAYERS = ['native', 'openmp', 'tbb', 'workqueue']
const MEASURE = fileURLToPath(new URL('layer-times.mjs', import.meta.url))

/**
 * @param {{ rounds?: number }} [options]
 * @returns {Promise<LayerSpeedup[]>}
 */
export async function measureLayerSpeedups({ rounds = 21 } = {}) {
  const results = []
  for (const layer of THREADED_LAYERS) {
    const env = { ISOMATRIX_LAYER: layer, ISOMATRIX_NUM_THREADS: '2' }
    const { stdout } = await execaNode(MEASURE, [String(rounds)], { env, nodeOptions: [] })
    results.push({ layer, oneThreadMs: null, twoThreadsMs: null, speedup: null, skipped: null, ...JSON.parse(stdout) })
  }
  return results
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.table(await measureLayerSpeedups())
