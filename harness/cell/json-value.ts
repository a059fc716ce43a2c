// Returned values as JSON, for a runtime whose `v8.serialize` writes a format that Node cannot read. It keeps what a
// structured clone keeps. Plain objects are JSON objects, and whatever JSON lacks is an array that starts with its kind.
const { types } = process.getBuiltinModule('node:util')
// Taken now, in case the workload replaces them.
const { parse, stringify } = JSON
const clone = structuredClone

type Json = null | boolean | number | string | Json[] | { [key: string]: Json }
type Fields = Record<string, unknown>
type ViewClass = new (buffer: ArrayBufferLike) => ArrayBufferView

/** Takes what `toComparable` gives, and throws if that cannot be cloned. */
export function encodeAsJson(root: unknown): Buffer {
  const numbers = new Map<object, number>()
  const fieldsOf = (value: object): Json =>
    Object.fromEntries(Object.entries(value).map(([key, part]) => [key, encode(part)]))

  function encode(value: unknown): Json {
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value
    if (value === undefined) return ['undefined']
    if (typeof value === 'bigint') return ['bigint', String(value)]
    if (typeof value === 'number')
      return Object.is(value, -0) ? ['number', '-0'] : Number.isFinite(value) ? value : ['number', String(value)]
    // The runtime refuses these in its own words.
    if (typeof value !== 'object' || types.isProxy(value)) return encode(clone(value))
    const number = numbers.get(value)
    if (number !== undefined) return ['again', number]
    numbers.set(value, numbers.size)

    if (Array.isArray(value)) return ['Array', value.length, fieldsOf(value)]
    if (types.isMap(value)) return ['Map', ...[...value].flat().map(encode)]
    if (types.isSet(value)) return ['Set', ...[...value].map(encode)]
    if (types.isDate(value)) return ['Date', value.getTime()]
    if (types.isRegExp(value)) return ['RegExp', value.source, value.flags]
    if (types.isAnyArrayBuffer(value)) return ['ArrayBuffer', Buffer.from(value).toString('base64')]
    if (ArrayBuffer.isView(value)) {
      const kind = Buffer.isBuffer(value) ? 'Buffer' : Reflect.get(value, Symbol.toStringTag)
      return ['view', kind, Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString('base64')]
    }
    if (types.isBoxedPrimitive(value)) return ['boxed', encode(value.valueOf())]
    // A promise or a native handle has no fields either, and must not pass for an empty object.
    if (Object.keys(value).length === 0) clone(value)
    return fieldsOf(value)
  }

  return Buffer.from(stringify(encode(root)))
}

export function decodeFromJson(bytes: Buffer): unknown {
  const objects: object[] = []
  const remember = <T extends object>(made: T): T => {
    objects.push(made)
    return made
  }
  const bufferOf = (text: unknown): ArrayBufferLike => new Uint8Array(Buffer.from(text as string, 'base64')).buffer

  function fill(made: object, fields: unknown): object {
    // An assignment to `__proto__` would not make a field.
    for (const [key, part] of Object.entries(fields as Fields))
      Object.defineProperty(made, key, { value: decode(part), enumerable: true, writable: true, configurable: true })
    return made
  }

  function decode(json: unknown): unknown {
    if (typeof json !== 'object' || json === null) return json
    if (!Array.isArray(json)) return fill(remember({}), json)
    const [kind, ...parts] = json
    const [first, second] = parts
    switch (kind) {
      case 'undefined':
        return undefined
      case 'bigint':
        return BigInt(first)
      case 'number':
        return Number(first)
      case 'again':
        return objects[first]
      case 'Array':
        return fill(remember(new Array(first)), second)
      case 'Map': {
        const map = remember(new Map())
        for (let at = 0; at < parts.length; at += 2) map.set(decode(parts[at]), decode(parts[at + 1]))
        return map
      }
      case 'Set': {
        const set = remember(new Set())
        for (const part of parts) set.add(decode(part))
        return set
      }
      case 'Date':
        return remember(new Date(first))
      case 'RegExp':
        return remember(new RegExp(first, second))
      case 'ArrayBuffer':
        return remember(bufferOf(first))
      case 'boxed':
        return remember(Object(decode(first)))
      default: {
        // A kind of typed array that this Node lacks is compared byte by byte.
        const View: ViewClass = Reflect.get(globalThis, first) ?? Uint8Array
        return remember(first === 'Buffer' ? Buffer.from(second, 'base64') : new View(bufferOf(second)))
      }
    }
  }

  return decode(parse(bytes.toString()))
}
