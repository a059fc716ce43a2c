import { type KernelOptions, run, runAsync } from './dispatch.js'
import { hypotRequest, type MatmulShape, matmulRequest, softmaxRowsRequest, sumOfSquaresRequest } from './requests.js'

/** Σ value²: a parallel loop with a reduction. */
export function sumOfSquares(values: Float64Array, options?: KernelOptions): number {
  return run(sumOfSquaresRequest(values), options)[0] as number
}

export async function sumOfSquaresAsync(values: Float64Array, options?: KernelOptions): Promise<number> {
  return (await runAsync(sumOfSquaresRequest(values), options))[0] as number
}

/** √(a² + b² + …) for each element, in float32. */
export function hypot(inputs: readonly Float32Array[], options?: KernelOptions): Float32Array {
  return run(hypotRequest(inputs), options) as Float32Array
}

export async function hypotAsync(inputs: readonly Float32Array[], options?: KernelOptions): Promise<Float32Array> {
  return (await runAsync(hypotRequest(inputs), options)) as Float32Array
}

/** The softmax of each row of a row-major matrix. */
export function softmaxRows(matrix: Float64Array, columns: number, options?: KernelOptions): Float64Array {
  return run(softmaxRowsRequest(matrix, columns), options) as Float64Array
}

export async function softmaxRowsAsync(
  matrix: Float64Array,
  columns: number,
  options?: KernelOptions,
): Promise<Float64Array> {
  return (await runAsync(softmaxRowsRequest(matrix, columns), options)) as Float64Array
}

/** The product of two row-major matrices. */
export function matmul(a: Float64Array, b: Float64Array, shape: MatmulShape, options?: KernelOptions): Float64Array {
  return run(matmulRequest(a, b, shape), options) as Float64Array
}

export async function matmulAsync(
  a: Float64Array,
  b: Float64Array,
  shape: MatmulShape,
  options?: KernelOptions,
): Promise<Float64Array> {
  return (await runAsync(matmulRequest(a, b, shape), options)) as Float64Array
}
