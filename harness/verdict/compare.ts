import { inspect, isDeepStrictEqual, types } from 'node:util'
import { cutTo } from '../model/quantities.js'

const DOUBLE_TOLERANCE = 1e-9
const FLOAT32_TOLERANCE = 1e-5

/** A part of two values that does not match. */
export interface Mismatch {
  /** Such as `value.items[2].id`. The keys of an object, and each word of a text, are parts too. */
  part: string
  describe(): string
}

type Mismatches = Generator<Mismatch, void>

/** What parts the words of a text, in prose, JSON, a query and the like. None of it occurs in a hash, a UUID or base64. */
const BETWEEN_WORDS = /(?:[\s,;:|&"'()[\]{}<>]|=(?=\w))+/

/**
 * Where two structured clones differ, but for the parts to leave out. `tolerance` is relative. Without one, floats get
 * the default for their width, and whole numbers, which may be counts or checksums, must be equal.
 */
export function findMismatches(
  actual: unknown,
  expected: unknown,
  tolerance: number | null,
  isLeftOut: (part: string) => boolean = () => false,
): Mismatches {
  const visited = new Map<object, Set<object>>()

  function isClose(a: number, b: number, fallback: number): boolean {
    if (a === b || (Number.isNaN(a) && Number.isNaN(b))) return true
    return (
      Number.isFinite(a) &&
      Number.isFinite(b) &&
      Math.abs(a - b) <= (tolerance ?? fallback) * Math.max(Math.abs(a), Math.abs(b))
    )
  }

  function* differ(a: unknown, b: unknown, part: string): Mismatches {
    if (isLeftOut(part)) return
    const whole = { part, describe: () => `${part} is ${show(a)}, not ${show(b)}` }
    if (typeof a === 'string' && typeof b === 'string') return yield* differInWords(a, b, whole)
    if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) {
      const areNumbers = typeof a === 'number' && typeof b === 'number'
      if (!(areNumbers ? isClose(a, b, isWhole(a) && isWhole(b) ? 0 : DOUBLE_TOLERANCE) : Object.is(a, b))) yield whole
      return
    }
    if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return yield whole
    if (visited.get(a)?.has(b)) return
    visited.set(a, (visited.get(a) ?? new Set<object>()).add(b))

    const [length, wanted] = [a, b].map((one) => (Array.isArray(one) || types.isTypedArray(one) ? one.length : null))
    if (length !== wanted) yield { part, describe: () => `${part} has length ${length}, not ${wanted}` }
    else if (types.isTypedArray(a)) yield* differInElements(a, b as NodeJS.TypedArray, part)
    else if (a instanceof Map)
      yield* differInEntries(a, b as Map<unknown, unknown>, part, (key) => `${part}.get(${show(key)})`)
    else if (Array.isArray(a) || Object.getPrototypeOf(a) === Object.prototype) {
      const name = (key: unknown): string => (Array.isArray(a) ? `${part}[${key}]` : `${part}.${key}`)
      yield* differInEntries(new Map(Object.entries(a)), new Map(Object.entries(b)), part, name)
    } else if (isDeepStrictEqual(a, b)) return
    else if (a instanceof Set && b instanceof Set)
      yield* differInEntries(
        new Map(a.entries()),
        new Map(b.entries()),
        part,
        (key) => `${show(key)} in the Set ${part}`,
      )
    else yield whole
  }

  function* differInWords(a: string, b: string, whole: Mismatch): Mismatches {
    if (a === b) return
    const [words, wanted] = [a.split(BETWEEN_WORDS), b.split(BETWEEN_WORDS)]
    const changed = words.length === wanted.length ? words.flatMap((word, at) => (word === wanted[at] ? [] : at)) : []
    if (words.length === 1 || changed.length === 0) return yield whole
    for (const at of changed) {
      const part = `${whole.part} (word ${at + 1})`
      if (!isLeftOut(part)) yield { ...whole, part }
    }
  }

  /** Two runs may give the same byte by chance, so the elements are one part. */
  function* differInElements(a: NodeJS.TypedArray, b: NodeJS.TypedArray, part: string): Mismatches {
    const fallback = a instanceof Float32Array ? FLOAT32_TOLERANCE : a instanceof Float64Array ? DOUBLE_TOLERANCE : null
    for (let index = 0; index < a.length; index++) {
      const [x, y] = [a[index], b[index]]
      if (fallback === null ? x !== y : !isClose(Number(x), Number(y), fallback))
        return yield { part, describe: () => `${part}[${index}] is ${show(x)}, not ${show(y)}` }
    }
  }

  function* differInEntries(
    a: Map<unknown, unknown>,
    b: Map<unknown, unknown>,
    path: string,
    name: (key: unknown) => string,
  ): Mismatches {
    const part = `${path} (keys)`
    const unmatched = new Map(b)
    const strays: unknown[] = []
    for (const [key, value] of a) {
      const twins =
        typeof key === 'object' && key !== null
          ? [...unmatched.keys()].filter((other) => isDeepStrictEqual(key, other))
          : [key]
      if (twins.length > 0 && unmatched.has(twins[0])) yield* differ(value, unmatched.get(twins[0]), name(key))
      else {
        strays.push(value)
        if (!isLeftOut(part)) yield { part, describe: () => `${name(key)} should not be there` }
      }
      if (twins.length > 0) unmatched.delete(twins[0])
    }
    if (unmatched.size > 0 && !isLeftOut(part))
      yield { part, describe: () => `${path} lacks ${show([...unmatched.keys()][0])}` }
    // Keys may be ids, so what lies under them is matched by its order.
    if (strays.length !== unmatched.size) return
    for (const [at, value] of [...unmatched.values()].entries()) yield* differ(strays[at], value, `${path}.*[${at}]`)
  }

  return differ(actual, expected, 'value')
}

/** Every large double is whole. Only those that fit in 64 bits are likely to be counts, ids or checksums. */
const isWhole = (value: number): boolean => Number.isInteger(value) && Math.abs(value) <= 2 ** 64

function show(value: unknown): string {
  const whole = inspect(value, { depth: 1, maxArrayLength: 4, maxStringLength: 80, breakLength: Infinity })
  return cutTo(160, whole.split('\n')[0] as string)
}
