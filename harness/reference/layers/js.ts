import { type KernelRequest, type KernelValues, type Layer, singleThreaded } from './layer.js'

/** The kernels of `native/crates/kernels`, for arguments that are already checked. */
export function loadJs(): Layer {
  return singleThreaded('isomatrix', run)
}

function run({ kernel, shape, doubles, floats }: KernelRequest): KernelValues {
  const [first, second] = doubles as [Float64Array, Float64Array]
  const sizes = shape as [number, number]
  switch (kernel) {
    case 'sumOfSquares':
      return Float64Array.of(sumOfSquares(first))
    case 'hypot':
      return hypot(floats)
    case 'softmaxRows':
      return softmaxRows(first, sizes[0])
    case 'matmul':
      return matmul(first, second, ...sizes)
    default:
      throw new Error(`No kernel named ${kernel} takes these arguments.`)
  }
}

function sumOfSquares(values: Float64Array): number {
  let sum = 0
  for (let index = 0; index < values.length; index++) sum += (values[index] as number) ** 2
  return sum
}

function hypot(inputs: Float32Array[]): Float32Array {
  const out = new Float32Array(inputs[0]?.length ?? 0)
  for (const input of inputs) {
    for (let index = 0; index < out.length; index++) {
      out[index] = (out[index] as number) + Math.fround((input[index] as number) ** 2)
    }
  }
  return out.map(Math.sqrt)
}

function softmaxRows(matrix: Float64Array, columns: number): Float64Array {
  const out = new Float64Array(matrix.length)
  for (let start = 0; start < matrix.length; start += columns) {
    const end = start + columns
    let largest = Number.NEGATIVE_INFINITY
    for (let at = start; at < end; at++) largest = Math.max(largest, matrix[at] as number)
    let total = 0
    for (let at = start; at < end; at++) {
      const weight = Math.exp((matrix[at] as number) - largest)
      out[at] = weight
      total += weight
    }
    for (let at = start; at < end; at++) out[at] = (out[at] as number) / total
  }
  return out
}

function matmul(a: Float64Array, b: Float64Array, inner: number, columns: number): Float64Array {
  const out = new Float64Array((a.length / inner) * columns)
  for (let at = 0; at < a.length; at++) {
    const factor = a[at] as number
    const to = Math.floor(at / inner) * columns
    const from = (at % inner) * columns
    for (let column = 0; column < columns; column++) {
      out[to + column] = (out[to + column] as number) + factor * (b[from + column] as number)
    }
  }
  return out
}
