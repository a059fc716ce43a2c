// Checks each kernel's arguments, so that every layer refuses the same ones with the same words.
import { isFloat32Array, isFloat64Array } from 'node:util/types'
import type { KernelRequest } from './layers/layer.js'

/** `a` is `rows` × `inner`, and `b` is `inner` × `columns`. */
export interface MatmulShape {
  rows: number
  inner: number
  columns: number
}

/** 1 GiB of doubles. Native code aborts when it cannot allocate, so a product must stay well short of that. */
const MAX_PRODUCT = 2 ** 27

export function sumOfSquaresRequest(values: Float64Array): KernelRequest {
  return { kernel: 'sumOfSquares', shape: [], doubles: [doubles('values', values)], floats: [] }
}

export function hypotRequest(inputs: readonly Float32Array[]): KernelRequest {
  if (!Array.isArray(inputs) || inputs.length === 0 || ![...inputs].every(isFloat32Array)) {
    throw new TypeError('inputs must be an array of one or more Float32Arrays.')
  }
  const lengths = inputs.map((input) => input.length)
  if (new Set(lengths).size > 1) throw new RangeError(`inputs must have one length, not ${lengths.join(', ')}.`)
  return { kernel: 'hypot', shape: [], doubles: [], floats: [...inputs] }
}

export function softmaxRowsRequest(matrix: Float64Array, columns: number): KernelRequest {
  if (doubles('matrix', matrix).length % size('columns', columns) !== 0) {
    throw new RangeError(`matrix has ${matrix.length} elements, which is not a whole number of rows of ${columns}.`)
  }
  return { kernel: 'softmaxRows', shape: [columns], doubles: [matrix], floats: [] }
}

export function matmulRequest(a: Float64Array, b: Float64Array, { rows, inner, columns }: MatmulShape): KernelRequest {
  checkMatrix('a', a, size('rows', rows), size('inner', inner))
  checkMatrix('b', b, inner, size('columns', columns))
  if (rows * columns > MAX_PRODUCT) {
    throw new RangeError(`A ${rows} × ${columns} product is too large: the most is ${MAX_PRODUCT} elements.`)
  }
  return { kernel: 'matmul', shape: [inner, columns], doubles: [a, b], floats: [] }
}

function checkMatrix(name: string, values: Float64Array, rows: number, columns: number): void {
  if (doubles(name, values).length === rows * columns) return
  throw new RangeError(`${name} must have ${rows} × ${columns} elements, not ${values.length}.`)
}

function doubles(name: string, values: Float64Array): Float64Array {
  if (isFloat64Array(values)) return values
  throw new TypeError(`${name} must be a Float64Array.`)
}

function size(name: string, value: number): number {
  if (Number.isInteger(value) && value >= 1 && value < 2 ** 32) return value
  throw new RangeError(`${name} must be a whole number from 1 to 2^32 - 1, not ${value}.`)
}
