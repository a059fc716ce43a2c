// A structured clone loses parts of some values without a word. This copies a returned value into a form whose clone
// keeps what can be compared, and names what cannot.
const { types } = process.getBuiltinModule('node:util')

/** The key that says what a plain object stands for. */
const KIND = '[[kind]]'
/** Listing the keys of a longer typed array would take longer than the call that made it. */
const MAX_SEARCHED_LENGTH = 1000
/** In a class's source: the use of a private member, or the sign that it is written in C++. */
const HIDDEN_STATE = /\.#[\w$]|\[native code\]/

type Fields = Record<string, unknown>

/** `onLoss` hears of each part that will not be compared, such as `value.key (the private state of a KeyObject)`. */
export function toComparable(root: unknown, onLoss?: (what: string) => void): unknown {
  const copies = new Map<object, unknown>()

  /** Errors often carry sockets or callbacks. Inside one, what is not plain data is left out rather than refused. */
  function copy(value: unknown, path: string, inError: boolean): unknown {
    if (inError && isLiveObject(value)) return onLoss?.(`${path} (not plain data)`)
    if (typeof value !== 'object' || value === null || types.isProxy(value)) return value
    if (copies.has(value)) return copies.get(value)
    const remember = <T>(made: T): T => {
      copies.set(value, made)
      return made
    }
    const fill = (made: object, keys: string[], lenient = inError): object => {
      for (const key of keys) {
        const part = (value as Fields)[key]
        const isSimple = typeof part === 'number' || typeof part === 'string'
        ;(made as Fields)[key] = isSimple
          ? part
          : copy(part, /^\d+$/.test(key) ? `${path}[${key}]` : `${path}.${key}`, lenient)
      }
      return made
    }

    if (isError(value)) {
      const keys = new Set(['name', 'message', ...Object.getOwnPropertyNames(value)])
      keys.delete('stack')
      return fill(remember(tagged('Error')), [...keys], true)
    }
    if (isUrl(value)) return Object.assign(tagged('URL'), { text: String(value) })
    if (onLoss) for (const loss of lossesOf(value)) onLoss(`${path} (${loss})`)
    if (Array.isArray(value)) return fill(remember(new Array(value.length)), Object.keys(value))
    if (types.isMap(value)) {
      const map = remember(new Map())
      for (const [key, item] of value)
        map.set(copy(key, `${path}.keys()`, inError), copy(item, `${path}.get()`, inError))
      return map
    }
    if (types.isSet(value)) {
      const set = remember(new Set())
      for (const item of value) set.add(copy(item, `${path}.values()`, inError))
      return set
    }
    if (types.isDate(value) && Number.isNaN(value.getTime())) return tagged('Invalid Date')
    const keys = isBuiltInData(value) ? [] : Object.keys(value)
    // What has no fields goes to the serialiser as it is, which refuses a promise or a native handle.
    return keys.length === 0 ? value : fill(remember(Object.create(null)), keys)
  }

  return copy(root, 'value', false)
}

const tagged = (kind: string): Fields => Object.assign(Object.create(null), { [KIND]: kind })

const isError = (value: object): boolean => types.isNativeError(value) || value instanceof Error

const isUrl = (value: object): boolean => /^URL(SearchParams)?$/.test((value as never)[Symbol.toStringTag] ?? '')

/** A clone keeps the contents of these, and none of their properties. */
function isBuiltInData(value: object): boolean {
  const tests = [types.isMap, types.isSet, types.isDate, types.isRegExp, types.isAnyArrayBuffer, types.isBoxedPrimitive]
  return ArrayBuffer.isView(value) || tests.some((test) => test(value))
}

/** The prototypes that classes have put between an object and `Object.prototype`, in any realm. */
function classesOf(value: object): object[] {
  const prototype = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null ? [] : [prototype, ...classesOf(prototype)]
}

function isLiveObject(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'function' || typeof value === 'symbol'
  // Deno lacks `isExternal`.
  if (types.isProxy(value) || types.isExternal?.(value)) return true
  return (
    !(Array.isArray(value) || isBuiltInData(value) || isError(value) || isUrl(value)) && classesOf(value).length > 0
  )
}

/** What a clone of the object itself lacks. */
function lossesOf(value: object): string[] {
  if (isBuiltInData(value)) {
    const length = types.isTypedArray(value) || types.isStringObject(value) ? value.length : 0
    const extra = length > MAX_SEARCHED_LENGTH ? [] : Object.keys(value).slice(length)
    return extra.map((key) => `its property ${key}`)
  }
  const isList = Array.isArray(value)
  const skipped = Reflect.ownKeys(value).filter(
    (key) => typeof key === 'symbol' || !(isList || Object.prototype.propertyIsEnumerable.call(value, key)),
  )
  const hidesState = !isList && classesOf(value).some(hasHiddenState)
  return [
    ...(hidesState ? [`the getters and private or native state of ${value.constructor?.name || 'its class'}`] : []),
    ...skipped.map((key) => `its hidden property ${String(key)}`),
  ]
}

function hasHiddenState(prototype: object): boolean {
  const members = Object.getOwnPropertyDescriptors(prototype)
  const maker: unknown = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value
  return (
    Object.values(members).some((member) => member.get !== undefined) ||
    (typeof maker === 'function' && HIDDEN_STATE.test(Function.prototype.toString.call(maker)))
  )
}
