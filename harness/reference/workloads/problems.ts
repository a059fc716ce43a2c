import type { KernelOptions } from '../dispatch.js'
import * as kernels from '../kernels.js'
import { plainHypot, plainMatmul, plainSoftmaxRows, plainSumOfSquares } from './plain.js'

/** Seeded inputs for one kernel, the two ways to call it, and what it must return. */
export interface Problem {
  name: string
  call(options: KernelOptions): ArrayLike<number>
  callAsync(options: KernelOptions): Promise<ArrayLike<number>>
  expected: ArrayLike<number>
  /** Relative, for each element. Inputs are positive, so no sum cancels. */
  tolerance: number
}

export type MakeProblem = (random: () => number) => Problem

const DOUBLE_TOLERANCE = 1e-12
const FLOAT_TOLERANCE = 1e-6

// Each problem is at least four tasks for a pool. Lengths are not round, so the last task is a short one.

export const loop: MakeProblem = (random) => {
  const values = new Float64Array(6000).map(random)
  return {
    name: 'sumOfSquares',
    call: (options) => [kernels.sumOfSquares(values, options)],
    callAsync: async (options) => [await kernels.sumOfSquaresAsync(values, options)],
    expected: [plainSumOfSquares(values)],
    tolerance: DOUBLE_TOLERANCE,
  }
}

export const elementwise: MakeProblem = (random) => {
  const a = new Float32Array(4000).map(random)
  const b = new Float32Array(4000).map(random)
  return {
    name: 'hypot',
    call: (options) => kernels.hypot([a, b], options),
    callAsync: (options) => kernels.hypotAsync([a, b], options),
    expected: plainHypot(a, b),
    tolerance: FLOAT_TOLERANCE,
  }
}

export const rowwise: MakeProblem = (random) => {
  const columns = 61
  const matrix = new Float64Array(32 * columns).map(() => 8 * random())
  return {
    name: 'softmaxRows',
    call: (options) => kernels.softmaxRows(matrix, columns, options),
    callAsync: (options) => kernels.softmaxRowsAsync(matrix, columns, options),
    expected: plainSoftmaxRows(matrix, columns),
    tolerance: DOUBLE_TOLERANCE,
  }
}

export const matmul: MakeProblem = (random) => {
  const shape = { rows: 32, inner: 23, columns: 19 }
  const a = new Float64Array(shape.rows * shape.inner).map(random)
  const b = new Float64Array(shape.inner * shape.columns).map(random)
  return {
    name: 'matmul',
    call: (options) => kernels.matmul(a, b, shape, options),
    callAsync: (options) => kernels.matmulAsync(a, b, shape, options),
    expected: plainMatmul(a, b, shape.inner, shape.columns),
    tolerance: DOUBLE_TOLERANCE,
  }
}

/** Throws unless `actual` solves the problem. Returns its sum, which tells one call's inputs from another's. */
export function verify({ name, expected, tolerance }: Problem, actual: ArrayLike<number>): number {
  if (actual.length !== expected.length) {
    throw new Error(`${name} returned ${actual.length} values instead of ${expected.length}.`)
  }
  let sum = 0
  for (let index = 0; index < expected.length; index++) {
    const got = actual[index] as number
    const wanted = expected[index] as number
    if (!(Math.abs(got - wanted) <= tolerance * Math.abs(wanted))) {
      throw new Error(`${name} returned ${got} at index ${index} instead of ${wanted} (tolerance ${tolerance}).`)
    }
    sum += got
  }
  return sum
}
