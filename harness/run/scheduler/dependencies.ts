import { UsageError } from '../../model/errors.js'
/**
 * The rule of `after`, for jobs and cells alike. An item may start once everything that it comes after has ended well.
 * It is blocked as soon as one of those ends badly.
 */
export class Dependencies<T> {
  readonly #afterOf: (item: T) => readonly string[]
  readonly #onRelease: ((item: T, whyBlocked: string | null) => void) | undefined
  /** For each id that has ended: why it blocks what comes after it, or null if it does not. */
  readonly #ended = new Map<string, string | null>()
  /** For each held item, how many ids it still waits for. */
  readonly #held = new Map<T, number>()
  readonly #dependents = new Map<string, T[]>()

  /** `onRelease` is called once for each held item, when it may start or is blocked. */
  constructor(afterOf: (item: T) => readonly string[], onRelease?: (item: T, whyBlocked: string | null) => void) {
    this.#afterOf = afterOf
    this.#onRelease = onRelease
  }

  get holdsAny(): boolean {
    return this.#held.size > 0
  }

  /** Why the item can never start, or null if nothing that has ended so far blocks it. */
  whyBlocked(item: T): string | null {
    for (const id of this.#afterOf(item)) {
      const reason = this.#ended.get(id)
      if (reason) return reason
    }
    return null
  }

  /** Holds an item until what it comes after has ended. Returns false if it has nothing to wait for. */
  hold(item: T): boolean {
    const awaited = this.#afterOf(item).filter((id) => !this.#ended.has(id))
    if (awaited.length === 0) return false
    this.#held.set(item, awaited.length)
    for (const id of awaited) {
      if (!this.#dependents.get(id)?.push(item)) this.#dependents.set(id, [item])
    }
    return true
  }

  /** Notes that `id` has ended. `whyBlocking` is the reason to give to what comes after it, or null if it ended well. */
  end(id: string, whyBlocking: string | null): void {
    this.#ended.set(id, whyBlocking)
    for (const item of this.#dependents.get(id) ?? []) {
      const awaited = this.#held.get(item)
      if (awaited === undefined) continue
      if (whyBlocking === null && awaited > 1) {
        this.#held.set(item, awaited - 1)
      } else {
        this.#held.delete(item)
        this.#onRelease?.(item, whyBlocking)
      }
    }
    this.#dependents.delete(id)
  }
}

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
