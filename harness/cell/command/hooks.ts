// Ways to learn what a program does, which put no frame of ours under its code.

/** Calls `listener` whenever the property is read. Assigning to it makes it a plain property again. */
export function onRead(object: object, key: string, listener: () => void): void {
  const plain = Object.getOwnPropertyDescriptor(object, key)
  if (!plain?.configurable || !plain.writable) return
  Object.defineProperty(object, key, {
    get() {
      quietly(listener)
      return plain.value
    },
    set(value) {
      Object.defineProperty(this, key, { ...plain, value })
    },
  })
}

/** Calls `listener` after each call of a method. Only for methods that run none of the user's code. */
export function afterCall<Result>(
  object: object,
  key: string,
  listener: (parameters: unknown[], result: Result, self: object) => void,
): void {
  const method = Reflect.get(object, key)
  if (typeof method !== 'function') return
  const apply = (_: unknown, self: unknown, parameters: unknown[]): Result => {
    const result = Reflect.apply(method, self, parameters) as Result
    quietly(() => listener(parameters, result, self as object))
    return result
  }
  Reflect.set(object, key, new Proxy(method, { apply }))
}

/** An error of ours must never reach the program. */
export function quietly(step: () => void): void {
  try {
    step()
  } catch {
    // The report will only say less.
  }
}
