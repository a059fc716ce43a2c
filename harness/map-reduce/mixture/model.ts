import { UsageError } from '../../model/errors.js'
import { strideOf } from './kernel.js'

export interface Component {
  weight: number
  mean: number[]
  /** Symmetric and positive definite. */
  covariance: number[][]
}

/** What the maximisation step needs to know about one component. */
export interface Statistics {
  /** The total of its responsibilities. */
  count: number
  /** The weighted mean of the rows; the component's own mean if `count` is 0. */
  mean: number[]
  /** The weighted total of the rows' outer products about that mean. */
  scatter: number[][]
}

/** The `components` array of the kernel. */
export function packModel(model: Component[], dimensions: number): number[] {
  return model.flatMap(({ weight, mean, covariance }, index) => {
    const shaped = [mean, covariance, ...covariance].every(({ length }) => length === dimensions)
    const factor = shaped ? cholesky(covariance) : []
    const logRootDeterminant = factor.reduce((total, line, i) => total + Math.log(line[i] as number), 0)
    if (!shaped || !(weight >= 0) || !Number.isFinite(logRootDeterminant)) {
      throw new UsageError(
        `Component ${index} needs a weight of at least 0, and a mean and a positive definite covariance in ${dimensions} dimensions.`,
      )
    }
    const logPeak = Math.log(weight) - logRootDeterminant - (dimensions / 2) * Math.log(2 * Math.PI)
    return [logPeak, ...mean, ...invertLower(factor).flat()]
  })
}

/** Moves the kernel's `sums`, which are about the old means, to the new ones. */
export function unpackSums(sums: Float64Array, model: Component[]): Statistics[] {
  return model.map(({ mean }, index) => {
    const size = mean.length
    const at = (place: number) => sums[index * strideOf(size) + place] as number
    const count = at(0)
    const shift = (i: number) => (count === 0 ? 0 : at(1 + i) / count)
    const product = (i: number, j: number) => at(1 + size + Math.max(i, j) * size + Math.min(i, j))
    return {
      count,
      mean: mean.map((value, i) => value + shift(i)),
      scatter: mean.map((_, i) => mean.map((_, j) => product(i, j) - count * (shift(i) * shift(j)))),
    }
  })
}

/** The lines of the lower triangular L with L Lᵀ = `matrix`, each cut off after the diagonal. */
function cholesky(matrix: number[][]): number[][] {
  const factor: number[][] = []
  for (const [i, source] of matrix.entries()) {
    const line: number[] = []
    for (const [j, above] of factor.entries())
      line.push(((source[j] as number) - dot(line, above)) / (above[j] as number))
    factor.push([...line, Math.sqrt((source[i] as number) - dot(line, line))])
  }
  return factor
}

/** The square inverse of a lower triangle, by forward substitution. */
function invertLower(factor: number[][]): number[][] {
  const inverse: number[][] = []
  for (const [i, line] of factor.entries()) {
    const column = (j: number) => inverse.map((above) => above[j] as number)
    inverse.push(factor.map((_, j) => (Number(i === j) - dot(column(j), line)) / (line[i] as number)))
  }
  return inverse
}

/** Over the length of `left`. */
function dot(left: number[], right: number[]): number {
  return left.reduce((total, value, i) => total + value * (right[i] as number), 0)
}
