// The kernels' definitions, written the obvious way. They share no code with any layer.

export function plainSumOfSquares(values: Float64Array): number {
  return values.reduceRight((sum, value) => sum + value * value, 0)
}

export function plainHypot(a: Float32Array, b: Float32Array): Float64Array {
  return new Float64Array(a).map((value, index) => Math.hypot(value, b[index] as number))
}

export function plainSoftmaxRows(matrix: Float64Array, columns: number): Float64Array {
  const powers = matrix.map(Math.exp)
  const totals = Array.from({ length: matrix.length / columns }, (_, row) =>
    powers.subarray(row * columns, (row + 1) * columns).reduce((sum, power) => sum + power),
  )
  return powers.map((power, index) => power / (totals[Math.floor(index / columns)] as number))
}

export function plainMatmul(a: Float64Array, b: Float64Array, inner: number, columns: number): Float64Array {
  return new Float64Array((a.length / inner) * columns).map((_, index) => {
    const row = Math.floor(index / columns)
    const column = index % columns
    let dot = 0
    for (let k = 0; k < inner; k++) dot += (a[row * inner + k] as number) * (b[k * columns + column] as number)
    return dot
  })
}
