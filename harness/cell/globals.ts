// Jest gives each test file new globals. `reevaluate` has one set, so it must undo what an evaluation did to them
// before it blames the next evaluation for failing.
export interface SavedGlobals {
  /** Puts the global variables back as they were saved. Says whether any had changed. */
  restore(): boolean
  /** Whether this error comes from a property that has been added for good to a global object or a built-in class. */
  explains(error: unknown): boolean
}

export function saveGlobals(): SavedGlobals {
  const describe = (key: PropertyKey): PropertyDescriptor | undefined =>
    Object.getOwnPropertyDescriptor(globalThis, key)
  const saved = new Map(Reflect.ownKeys(globalThis).map((key) => [key, describe(key)]))
  const builtIns = [...saved.values()].flatMap((one) => [one?.value, one?.value?.prototype])
  const holders = [process, ...builtIns].filter((holder) => Object(holder) === holder)
  const originalKeys = new Map(holders.map((holder) => [holder, Reflect.ownKeys(holder)]))

  return {
    restore(): boolean {
      const changed = [...new Set([...saved.keys(), ...Reflect.ownKeys(globalThis)])].filter((key) => {
        const [then, now] = [saved.get(key), describe(key)]
        return !then || !now || !Object.is(then.value, now.value) || then.get !== now.get
      })
      if (changed.length === 0) return false
      // Node's own mocks remember that they are installed.
      process.getBuiltinModule('node:test').mock.reset()
      for (const key of changed) {
        const then = saved.get(key)
        if (then) Reflect.defineProperty(globalThis, key, then)
        else Reflect.deleteProperty(globalThis, key)
      }
      return true
    },
    explains(error: unknown): boolean {
      const { message } = Object(error)
      const isRefused = (key: PropertyKey): boolean =>
        message === `Cannot redefine property: ${String(key)}` ||
        String(message).startsWith(`Cannot assign to read only property '${String(key)}'`)
      return [...originalKeys].some(([holder, keys]) =>
        Reflect.ownKeys(holder).some((key) => isRefused(key) && !keys.includes(key)),
      )
    },
  }
}
