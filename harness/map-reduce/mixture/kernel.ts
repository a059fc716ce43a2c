/**
 * The expectation step of a Gaussian mixture over some rows. Fills `responsibilities`, adds to `sums`, and returns
 * the rows' log-likelihood. native/crates/map-reduce has the same function in Rust.
 *
 * `components` and `sums` have a block of `strideOf(dimensions)` numbers for each component: a scalar, a vector and
 * a square matrix of which the lower triangle is used.
 * - `components`: the logarithm of weight times peak density, the mean, and the inverse of the covariance's
 *   Cholesky factor.
 * - `sums`: the responsibilities' total, and the weighted totals of `x - mean` and of its outer product. Sums about
 *   the mean lose no digits when the data is far from the origin.
 */
export function expectRows(
  dimensions: number,
  data: Float64Array,
  rows: Uint32Array,
  components: Float64Array,
  responsibilities: Float64Array,
  sums: Float64Array,
): number {
  const stride = strideOf(dimensions)
  const count = components.length / stride
  const parts = Array.from({ length: count }, (_, index) => ({
    component: components.subarray(index * stride, (index + 1) * stride),
    sum: sums.subarray(index * stride, (index + 1) * stride),
    offset: new Float64Array(dimensions),
  }))
  const shares = new Float64Array(count)
  let logLikelihood = 0
  for (let position = 0; position < rows.length; position++) {
    const first = (rows[position] as number) * dimensions
    let index = 0
    for (const { component, offset } of parts) shares[index++] = logDensity(data, first, component, offset)
    logLikelihood += normalise(shares)
    responsibilities.set(shares, position * count)
    index = 0
    for (const { sum, offset } of parts) accumulate(sum, offset, shares[index++] as number)
  }
  return logLikelihood
}

export function strideOf(dimensions: number): number {
  return 1 + dimensions + dimensions ** 2
}

/** Leaves the point that starts at `first`, less the mean, in `offset`. */
function logDensity(data: Float64Array, first: number, component: Float64Array, offset: Float64Array): number {
  const size = offset.length
  let distance = 0
  for (let i = 0; i < size; i++) {
    offset[i] = (data[first + i] as number) - (component[1 + i] as number)
    const line = 1 + size + i * size
    let whitened = 0
    for (let j = 0; j <= i; j++) whitened += (component[line + j] as number) * (offset[j] as number)
    distance += whitened * whitened
  }
  return (component[0] as number) - distance / 2
}

/** Turns logarithms into shares of 1, and returns the logarithm of their total. */
function normalise(shares: Float64Array): number {
  let largest = Number.NEGATIVE_INFINITY
  for (let i = 0; i < shares.length; i++) largest = Math.max(largest, shares[i] as number)
  let total = 0
  for (let i = 0; i < shares.length; i++) {
    const share = Math.exp((shares[i] as number) - largest)
    shares[i] = share
    total += share
  }
  for (let i = 0; i < shares.length; i++) (shares[i] as number) /= total
  return largest + Math.log(total)
}

function accumulate(sum: Float64Array, offset: Float64Array, share: number): void {
  const size = offset.length
  ;(sum[0] as number) += share
  for (let i = 0; i < size; i++) {
    const weighted = share * (offset[i] as number)
    const line = 1 + size + i * size
    ;(sum[1 + i] as number) += weighted
    for (let j = 0; j <= i; j++) (sum[line + j] as number) += weighted * (offset[j] as number)
  }
}
