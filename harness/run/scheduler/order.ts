import { UsageError } from '../../model/errors.js'

/**
 * The names in the order given, except that each follows those that it comes after.
 * Refuses a cycle, and a wait for a name that is not there.
 */
export function runningOrder(after: ReadonlyMap<string, readonly string[]>, noun: string): string[] {
  const ordered = new Set<string>()
  for (const [start, needs] of after) {
    if (ordered.has(start)) continue
    // Depth first with a stack of its own, since a chain may be longer than the call stack.
    const path = [{ name: start, rest: needs.values() }]
    const onPath = new Set([start])
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const { value: name, done } = top.rest.next()
      if (done) {
        ordered.add(top.name)
        onPath.delete(top.name)
        path.pop()
      } else if (onPath.has(name)) {
        const names = [...onPath]
        const cycle = [...names.slice(names.indexOf(name)), name].join(' → ')
        throw new UsageError(`These ${noun}s wait for each other, so none can start: ${cycle}. Remove one "after".`)
      } else if (!ordered.has(name)) {
        const next = after.get(name)
        if (!next) {
          throw new UsageError(
            `The ${noun} "${top.name}" comes after "${name}", but there is no such ${noun}. Add it, or remove it from "after".`,
          )
        }
        path.push({ name, rest: next.values() })
        onPath.add(name)
      }
    }
  }
  return [...ordered]
}
