import { inspect, isDeepStrictEqual, types } from 'node:util'

const DOUBLE_TOLERANCE = 1e-9
const FLOAT32_TOLERANCE = 1e-5

/**
 * Where two structured clones first differ, in words, or null if they match. `tolerance` is relative. Without one,
 * floats get the default for their width, and whole numbers, which may be counts or checksums, must be equal.
 */
export function findDifference(actual: unknown, expected: unknown, tolerance: number | null): string | null {
  const visited = new Map<object, Set<object>>()

  function isClose(a: number, b: number, fallback: number): boolean {
    if (a === b || (Number.isNaN(a) && Number.isNaN(b))) return true
    return (
      Number.isFinite(a) &&
      Number.isFinite(b) &&
      Math.abs(a - b) <= (tolerance ?? fallback) * Math.max(Math.abs(a), Math.abs(b))
    )
  }

  function differ(a: unknown, b: unknown, path: string): string | null {
    const mismatch = (): string => `${path} is ${show(a)}, not ${show(b)}`
    if (typeof a === 'number' && typeof b === 'number') {
      return isClose(a, b, isWhole(a) && isWhole(b) ? 0 : DOUBLE_TOLERANCE) ? null : mismatch()
    }
    if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null)
      return Object.is(a, b) ? null : mismatch()
    if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return mismatch()
    if (visited.get(a)?.has(b)) return null
    visited.set(a, (visited.get(a) ?? new Set<object>()).add(b))

    if (types.isTypedArray(a)) return differInElements(a, b as NodeJS.TypedArray, path)
    if (a instanceof Map)
      return differInEntries(a, b as Map<unknown, unknown>, path, (key) => `${path}.get(${show(key)})`)
    if (Array.isArray(a) && a.length !== (b as unknown[]).length)
      return `${path} has length ${a.length}, not ${(b as unknown[]).length}`
    if (!Array.isArray(a) && Object.getPrototypeOf(a) !== Object.prototype)
      return isDeepStrictEqual(a, b) ? null : mismatch()
    const name = (key: unknown): string => (Array.isArray(a) ? `${path}[${key}]` : `${path}.${key}`)
    return differInEntries(new Map(Object.entries(a)), new Map(Object.entries(b)), path, name)
  }

  function differInElements(a: NodeJS.TypedArray, b: NodeJS.TypedArray, path: string): string | null {
    if (a.length !== b.length) return `${path} has length ${a.length}, not ${b.length}`
    const fallback = a instanceof Float32Array ? FLOAT32_TOLERANCE : a instanceof Float64Array ? DOUBLE_TOLERANCE : null
    for (let index = 0; index < a.length; index++) {
      const [x, y] = [a[index], b[index]]
      if (fallback === null ? x !== y : !isClose(Number(x), Number(y), fallback))
        return `${path}[${index}] is ${show(x)}, not ${show(y)}`
    }
    return null
  }

  function differInEntries(
    a: Map<unknown, unknown>,
    b: Map<unknown, unknown>,
    path: string,
    name: (key: unknown) => string,
  ): string | null {
    const unmatched = new Map(b)
    for (const [key, value] of a) {
      const twins =
        typeof key === 'object' && key !== null
          ? [...unmatched.keys()].filter((other) => isDeepStrictEqual(key, other))
          : [key]
      if (twins.length === 0 || !unmatched.has(twins[0])) return `${name(key)} should not be there`
      const difference = differ(value, unmatched.get(twins[0]), name(key))
      if (difference) return difference
      unmatched.delete(twins[0])
    }
    return unmatched.size === 0 ? null : `${path} lacks ${show([...unmatched.keys()][0])}`
  }

  return differ(actual, expected, 'value')
}

/** Every large double is whole. Only those that fit in 64 bits are likely to be counts, ids or checksums. */
const isWhole = (value: number): boolean => Number.isInteger(value) && Math.abs(value) <= 2 ** 64

function show(value: unknown): string {
  return inspect(value, { depth: 1, maxArrayLength: 4, maxStringLength: 80, breakLength: Number.POSITIVE_INFINITY })
    .slice(0, 160)
    .split('\n')[0] as string
}
