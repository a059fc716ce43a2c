// The map module of the Gaussian mixture: what each worker loads.
import type { MapSlice } from '../types.js'
import { expectRows, strideOf } from './kernel.js'

export interface MixtureArrays {
  data: Float64Array
  /** Row numbers. A round covers a range of these, so a shuffle moves no data. */
  order: Uint32Array
  components: Float64Array
  /** By position in `order`, so that each slice writes one block of its own. */
  responsibilities: Float64Array
}

export interface MixtureArgs {
  dimensions: number
  /** The binary with the native kernel, or null for the JavaScript one. */
  addon: string | null
}

export interface MixtureSummary {
  logLikelihood: number
  sums: Float64Array
}

export default function mapSlice({ shared, start, end, args }: MapSlice<MixtureArrays, MixtureArgs>): MixtureSummary {
  const kernel: typeof expectRows = args.addon === null ? expectRows : require(args.addon).expectRows
  const count = shared.components.length / strideOf(args.dimensions)
  const rows = shared.order.subarray(start, end)
  const responsibilities = shared.responsibilities.subarray(start * count, end * count)
  const sums = new Float64Array(shared.components.length)
  const logLikelihood = kernel(args.dimensions, shared.data, rows, shared.components, responsibilities, sums)
  return { logLikelihood, sums }
}
