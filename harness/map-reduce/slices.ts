import { inspect } from 'node:util'
import { UsageError } from '../model/errors.js'
import type { RoundOptions } from './types.js'

const MAX_SLICES = 1_000_000

export interface Bounds {
  start: number
  end: number
}

/** Cuts a range into slices whose lengths differ by at most one. Only an empty range gives an empty slice. */
export function cut(options: RoundOptions, workers: number): Bounds[] {
  const start = wholeNumber('start', options?.start ?? 0, 0, Number.MAX_SAFE_INTEGER)
  const length = wholeNumber('end', options?.end, start, Number.MAX_SAFE_INTEGER) - start
  const count = Math.min(wholeNumber('slices', options.slices ?? workers, 1, MAX_SLICES), Math.max(length, 1))
  const edge = (index: number) => start + index * Math.floor(length / count) + Math.min(index, length % count)
  return Array.from({ length: count }, (_, index) => ({ start: edge(index), end: edge(index + 1) }))
}

export function wholeNumber(name: string, value: number, min: number, max: number): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`
  throw new UsageError(`mapReduce: \`${name}\` must be a whole number ${range}. Got ${inspect(value)}.`)
}
