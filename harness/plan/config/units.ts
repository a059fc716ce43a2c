import { inspect } from 'node:util'
import bytes from 'bytes'
import duration from 'parse-duration'
import { UsageError } from '../../model/errors.js'

/** Node's timers overflow beyond this, and then fire at once. */
const MAX_DURATION_MS = 2 ** 31 - 1
const MAX_SHARDS = 10_000

// Both libraries skip over what they do not understand, so the shape of the text is checked first.
const DURATION = /^(\d*\.?\d+\s*(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)\s*)+$/i
const BYTE_SIZE = /^(\d*\.?\d+)\s*(?:([kmgt])(?:i?b)?|b)$/i

/** Milliseconds, from text such as `90s` or from a number of them. `what` names the flag or key in errors. */
export function parseDuration(value: string | number, what: string): number {
  const ms = typeof value === 'number' ? value : DURATION.test(value.trim()) ? duration(value) : null
  if (ms === null || !(ms >= 1 && ms <= MAX_DURATION_MS)) {
    throw badValue(value, what, 'a duration with a unit, from 1ms to 24d, such as 500ms, 60s or 10m')
  }
  return Math.round(ms)
}

/** Bytes, from text such as `2G` or from a number of them. A kilobyte is 1024 bytes. */
export function parseBytes(value: string | number, what: string): number {
  const count = typeof value === 'number' ? value : bytesOf(value)
  if (count === null || !Number.isSafeInteger(count) || count < 1) {
    throw badValue(value, what, 'a size with a unit, above zero, such as 512M or 2G')
  }
  return count
}

/** A whole number within bounds, from a number or from its decimal digits. */
export function parseInteger(value: string | number, what: string, min: number, max: number): number {
  const number = numberOf(value)
  if (!Number.isInteger(number) || number < min || number > max) {
    throw badValue(value, what, `a whole number from ${min} to ${max}`)
  }
  return number
}

/** A number within bounds, from a number or from its decimal digits. */
export function parseNumber(value: string | number, what: string, min: number, max: number): number {
  const number = numberOf(value)
  if (!(number >= min && number <= max)) throw badValue(value, what, `a number from ${min} to ${max}`)
  return number
}

/** One part of a run, from text such as `1/4`. */
export function parseShard(text: string, what: string): { index: number; count: number } {
  const [, index = 0, count = 0] = (/^\s*(\d+)\s*\/\s*(\d+)\s*$/.exec(text) ?? []).map(Number)
  if (index >= 1 && index <= count && count <= MAX_SHARDS) return { index, count }
  throw new UsageError(
    `Bad shard "${text}" in ${what}. Write it as i/n, such as 1/4, with i from 1 to n and n at most ${MAX_SHARDS}.`,
  )
}

function numberOf(value: string | number): number {
  if (typeof value === 'number') return value
  return /^\d*\.?\d+$/.test(value.trim()) ? Number(value) : Number.NaN
}

function bytesOf(text: string): number | null {
  const match = BYTE_SIZE.exec(text.trim())
  return match && bytes.parse(`${Number(match[1])}${match[2] ?? ''}b`)
}

function badValue(value: string | number, what: string, expected: string): UsageError {
  const shown = typeof value === 'string' ? JSON.stringify(value) : inspect(value)
  return new UsageError(`Bad value ${shown} for ${what}. Give ${expected}.`)
}
