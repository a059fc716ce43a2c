export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** Replaces every string that a value holds, at any depth. Objects, maps and sets are changed in place. */
export function replaceStrings<T>(value: T, replace: (text: string) => string): T {
  const visited = new Set<object>()
  const visit = (part: unknown): unknown => {
    if (typeof part === 'string') return replace(part)
    if (typeof part !== 'object' || part === null || ArrayBuffer.isView(part) || visited.has(part)) return part
    visited.add(part)
    if (part instanceof Map) {
      const entries = [...part]
      part.clear()
      for (const [key, each] of entries) part.set(visit(key), visit(each))
    } else if (part instanceof Set) {
      const members = [...part]
      part.clear()
      for (const each of members) part.add(visit(each))
    } else {
      for (const key of Object.getOwnPropertyNames(part)) {
        const old = Reflect.get(part, key)
        const replaced = visit(old)
        if (!Object.is(replaced, old)) Reflect.set(part, key, replaced)
      }
    }
    return part
  }
  return visit(value) as T
}
