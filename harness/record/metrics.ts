import { median } from '../model/collections.js'
import type { Metric } from '../model/result.js'

/** The most values that a cell lists for one name. Count, minimum, maximum and mean still cover them all. */
export const MAX_METRIC_VALUES = 100_000

/** One metric's values across trials, listed in trial order whatever order the trials end in. */
export class MetricSeries {
  readonly #listed: { trial: number; values: number[] }[] = []
  #count = 0
  #sum = 0
  #min = Number.POSITIVE_INFINITY
  #max = Number.NEGATIVE_INFINITY

  add(trial: number, values: number[]): void {
    const room = MAX_METRIC_VALUES - this.#count
    if (room > 0) this.#listed.push({ trial, values: values.slice(0, room) })
    for (const value of values) {
      this.#count++
      this.#sum += value
      this.#min = Math.min(this.#min, value)
      this.#max = Math.max(this.#max, value)
    }
  }

  summary(): Metric {
    const values = this.#listed.toSorted((a, b) => a.trial - b.trial).flatMap((part) => part.values)
    // Adding in trial order gives the same last digits in serial and parallel runs.
    const sum = values.length === this.#count ? values.reduce((a, b) => a + b, 0) : this.#sum
    return {
      values,
      count: this.#count,
      min: this.#min,
      max: this.#max,
      mean: sum / this.#count,
      median: median(values),
    }
  }
}
