import type { BenchResult } from '../../model/bench.js'
import { seededRandom } from '../../model/random.js'
import type { Component } from './model.js'

/** A seeded model of overlapping, correlated components, and rows scattered about their means. */
export function sampleProblem(seed: number, size: BenchResult['problem']): { data: Float64Array; model: Component[] } {
  const random = seededRandom(seed, 'mixture')
  const vector = () => Array.from({ length: size.dimensions }, () => 2 * random() - 1)
  const model = Array.from({ length: size.components }, (_, index) => {
    const stretch = vector()
    return {
      weight: (2 * (index + 1)) / (size.components * (size.components + 1)),
      mean: vector(),
      covariance: stretch.map((a, i) => stretch.map((b, j) => a * b + Number(i === j))),
    }
  })
  const data = new Float64Array(size.rows * size.dimensions)
  for (let row = 0; row < size.rows; row++) {
    const { mean } = model[Math.floor(random() * size.components)] as Component
    data.set(
      mean.map((centre) => centre + 2 * (random() - random())),
      row * size.dimensions,
    )
  }
  return { data, model }
}
