// Puts a stand-in in the place of each function of an addon, whether that uses Node-API or V8 itself.

export type Native = (...parameters: unknown[]) => unknown

/** Makes the call for a stand-in. `maker` is `new.target`. */
type CallInstead = (native: Native, self: unknown, parameters: unknown[], maker: Native | undefined) => unknown

export const MAX_DEPTH = 3
const MAX_KEYS = 2000
const { types } = process.getBuiltinModule('node:util')

export const isObject = (value: unknown): value is object => Object(value) === value
export const isNative = (value: unknown): value is Native =>
  typeof value === 'function' && Function.prototype.toString.call(value).endsWith('{ [native code] }')
export const isPlain = (value: object): boolean => [null, Object.prototype].includes(Object.getPrototypeOf(value))
const isFixed = ({ configurable, writable }: PropertyDescriptor): boolean => !configurable && !writable

const ownerOfKey = (object: object, key: string): object =>
  Object.hasOwn(object, key) ? object : ownerOfKey(Object.getPrototypeOf(object), key)

/** The names under which an object may have an addon's functions. */
export function memberNames(holder: object): string[] {
  const keys = Object.getOwnPropertyNames(holder).slice(0, MAX_KEYS)
  return keys.filter((key) => !['constructor', 'prototype', 'arguments', 'caller'].includes(key))
}

/** `onLostTrack` hears of functions that no stand-in can replace. */
export function createStandIns(callInstead: CallInstead, onLostTrack: () => void) {
  const followed = new WeakMap<object, object>()
  /** For the prototype of a native class: followed copies of the methods that cannot be replaced in it. */
  const locked = new WeakMap<object, PropertyDescriptorMap>()

  /** The members of an object that lead to native code, each with a followed copy. */
  function followedMembers(holder: object, depth: number): [string, PropertyDescriptor][] {
    return memberNames(holder).flatMap((key): [string, PropertyDescriptor][] => {
      const member = { ...Object.getOwnPropertyDescriptor(holder, key) }
      const parts = (['value', 'get', 'set'] as const).filter((part) => {
        const before = member[part]
        if (isObject(before)) member[part] = followExports(before, depth + 1)
        return isObject(before) && member[part] !== before
      })
      return parts.length > 0 ? [[key, member]] : []
    })
  }

  /** Changes an object in place if it can, and otherwise gives a copy. */
  function followExports(value: unknown, depth: number): unknown {
    if (!isObject(value) || types.isProxy(value)) return value
    if (followed.has(value)) return followed.get(value)
    if (isNative(value)) return followFunction(value)
    if (typeof value === 'function' || depth > MAX_DEPTH) return value
    followed.set(value, value)
    if (!isPlain(value)) return followInstance(value, depth)
    const members = followedMembers(value, depth)
    if (!members.some(([, member]) => isFixed(member)))
      return Object.defineProperties(value, Object.fromEntries(members))
    const all = { ...Object.getOwnPropertyDescriptors(value), ...Object.fromEntries(members) }
    const copy = Object.create(Object.getPrototypeOf(value), all)
    followed.set(value, copy).set(copy, copy)
    return copy
  }

  /** Methods that cannot be replaced are hidden behind a prototype of the instance's own. */
  function followInstance(instance: object, depth: number): object {
    for (let holder = Object.getPrototypeOf(instance); holder !== null; holder = Object.getPrototypeOf(holder)) {
      const maker = Object.getOwnPropertyDescriptor(holder, 'constructor')?.value
      if (!isNative(maker)) continue
      // The language's own classes are native too, and each `vm` context has its own.
      if (isNative(Object(globalThis)[maker.name])) break
      if (!locked.has(holder)) locked.set(holder, replaceMembers(holder, depth))
      const hidden = Object.entries(locked.get(holder) ?? {}).filter(([key]) => ownerOfKey(instance, key) === holder)
      if (hidden.length > 0)
        Reflect.setPrototypeOf(instance, Object.create(Object.getPrototypeOf(instance), Object.fromEntries(hidden)))
      if (Object.keys(replaceMembers(instance, depth)).length > 0) onLostTrack()
    }
    return instance
  }

  /** Gives those that could not be replaced. */
  function replaceMembers(holder: object, depth: number): PropertyDescriptorMap {
    const members = followedMembers(holder, depth)
    return Object.fromEntries(members.filter(([key, member]) => !Reflect.defineProperty(holder, key, member)))
  }

  function followFunction(native: Native): Native {
    function standIn(this: unknown, ...parameters: unknown[]): unknown {
      const maker = new.target as unknown as Native | undefined
      return callInstead(native, this, parameters, maker === standIn ? native : maker)
    }
    followed.set(native, standIn).set(standIn, standIn)
    const { prototype: _, arguments: _a, caller: _c, ...statics } = Object.getOwnPropertyDescriptors(Object(native))
    standIn.prototype = native.prototype
    return Object.defineProperties(standIn, { ...statics, ...Object.fromEntries(followedMembers(native, 0)) })
  }

  return { followExports, replaceMembers, isFollowed: (value: object): boolean => followed.has(value) }
}
