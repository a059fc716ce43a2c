import { distFile, nativeFile } from '../../host/paths.js'
import type { BenchBackend, BenchMode } from '../../model/bench.js'
import { HarnessError } from '../../model/errors.js'
import { seededRandom } from '../../model/random.js'
import { mapReduce } from '../map-reduce.js'
import { wholeNumber } from '../round.js'
import { ADDON, whyNoAddon } from '../start-workers.js'
import type { RoundResult } from '../types.js'
import { strideOf } from './kernel.js'
import type { MixtureArgs, MixtureSummary } from './map.js'
import { type Component, packModel, type Statistics, unpackSums } from './model.js'

export interface MixtureOptions {
  /** Row after row. */
  data: Float64Array
  dimensions: number
  components: number
  backend: BenchBackend
  mode: BenchMode
  workers: number
  signal?: AbortSignal
}

/** A range of the current row order. */
export interface Batch {
  start: number
  end: number
}

export interface MixtureStep {
  logLikelihood: number
  statistics: Statistics[]
}

export interface Mixture {
  /** The row numbers in their current order. */
  order: Uint32Array
  /** After a step: each component's share of each row of the batch, by position in `order`. */
  responsibilities: Float64Array
  /** The expectation step, by default on all rows. The model is in shared memory, so take one step at a time. */
  step(model: Component[], batch?: Batch): Promise<RoundResult<MixtureStep>>
  /** Shuffles the rows by the seed alone, and cuts them into batches. The last may be short. */
  shuffle(seed: number, batchSize: number): Batch[]
  close(): Promise<void>
}

/** The worked example of `mapReduce`: workers that take expectation steps of a Gaussian mixture over `data`. */
export async function startMixture(options: MixtureOptions): Promise<Mixture> {
  const { data, dimensions, components, backend, mode, workers, signal } = options
  const rows = wholeNumber('data.length / dimensions', data.length / dimensions, 0, 2 ** 32 - 1)
  const args: MixtureArgs = { dimensions, addon: backend === 'native' ? nativeFile(ADDON) : null }
  if (backend === 'native' && args.addon === null) throw new HarnessError(`No native kernel: ${whyNoAddon()}.`)

  const pool = await mapReduce(distFile('map-reduce/mixture.cjs'), {
    mode,
    workers,
    signal,
    shared: {
      data,
      order: { type: Uint32Array, length: rows },
      components: { type: Float64Array, length: components * strideOf(dimensions) },
      responsibilities: { type: Float64Array, length: rows * components },
    },
    reduce: addSummaries,
  })
  const { order, responsibilities } = pool.shared
  for (let row = 0; row < rows; row++) order[row] = row

  return {
    order,
    responsibilities,
    async step(model, batch = { start: 0, end: rows }) {
      wholeNumber('model.length', model.length, components, components)
      wholeNumber('batch.end', batch.end, 0, rows)
      pool.shared.components.set(packModel(model, dimensions))
      const { value, ...times } = await pool.round({ ...batch, args })
      return { ...times, value: { logLikelihood: value.logLikelihood, statistics: unpackSums(value.sums, model) } }
    },
    shuffle(seed, batchSize) {
      wholeNumber('batchSize', batchSize, 1, Number.MAX_SAFE_INTEGER)
      permute(order, seededRandom(seed, 'shuffle'))
      return Array.from({ length: Math.ceil(rows / batchSize) }, (_, index) => ({
        start: index * batchSize,
        end: Math.min(rows, (index + 1) * batchSize),
      }))
    },
    close: pool.close,
  }
}

function addSummaries(total: MixtureSummary, summary: MixtureSummary): MixtureSummary {
  return {
    logLikelihood: total.logLikelihood + summary.logLikelihood,
    sums: total.sums.map((sum, index) => sum + (summary.sums[index] as number)),
  }
}

/** The inside-out Fisher-Yates shuffle, whose result does not depend on what `order` held. */
function permute(order: Uint32Array, random: () => number): void {
  for (let row = 0; row < order.length; row++) {
    const place = Math.floor(random() * (row + 1))
    order[row] = order[place] as number
    order[place] = row
  }
}
