// Follows the calls that reach the target's binaries, whether those use Node-API or V8 itself.
import { binaryPath } from '../platform.js'
import { mayHandFiles } from './resources.js'
import { caller, current, does, isTargets, note, ownPlace } from './state.js'

type Native = (...parameters: unknown[]) => unknown

const MAX_DEPTH = 3
const MAX_KEYS = 2000
const { types } = process.getBuiltinModule('node:util')

const followed = new WeakMap<object, object>()
/** For the prototype of a native class: followed copies of the methods that cannot be replaced in it. */
const locked = new WeakMap<object, PropertyDescriptorMap>()
const handedOver = new Set<unknown>()
let hasCalled = false

export function followNativeCalls(): void {
  process.dlopen = new Proxy(process.dlopen, {
    apply(dlopen, self, parameters): void {
      Reflect.apply(dlopen, self, parameters)
      if (!isTargets(binaryPath(parameters[1]))) return
      parameters[0].exports = followExports(parameters[0].exports, 0)
      note({ type: 'following' })
    },
  })
}

const isObject = (value: unknown): value is object => Object(value) === value
const isNative = (value: unknown): value is Native =>
  typeof value === 'function' && Function.prototype.toString.call(value).endsWith('{ [native code] }')
const isPlain = (value: object): boolean => [null, Object.prototype].includes(Object.getPrototypeOf(value))
const isFixed = ({ configurable, writable }: PropertyDescriptor): boolean => !configurable && !writable

/** The members of an object that lead to native code, each with a followed copy. */
function followedMembers(holder: object, depth: number): [string, PropertyDescriptor][] {
  const keys = Object.getOwnPropertyNames(holder).slice(0, MAX_KEYS)
  return keys.flatMap((key): [string, PropertyDescriptor][] => {
    if (['constructor', 'prototype', 'arguments', 'caller'].includes(key)) return []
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
  if (!members.some(([, member]) => isFixed(member))) return Object.defineProperties(value, Object.fromEntries(members))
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
    if (Object(globalThis)[maker.name] === maker) break
    if (!locked.has(holder)) locked.set(holder, replaceMembers(holder, depth))
    const hidden = Object.entries(locked.get(holder) ?? {}).filter(([key]) => ownerOfKey(instance, key) === holder)
    if (hidden.length > 0)
      Reflect.setPrototypeOf(instance, Object.create(Object.getPrototypeOf(instance), Object.fromEntries(hidden)))
    if (Object.keys(replaceMembers(instance, depth)).length > 0) note({ type: 'lost-track' })
  }
  return instance
}

const ownerOfKey = (object: object, key: string): object =>
  Object.hasOwn(object, key) ? object : ownerOfKey(Object.getPrototypeOf(object), key)

/** Gives those that could not be replaced. */
function replaceMembers(holder: object, depth: number): PropertyDescriptorMap {
  const members = followedMembers(holder, depth)
  return Object.fromEntries(members.filter(([key, member]) => !Reflect.defineProperty(holder, key, member)))
}

function followFunction(native: Native): Native {
  function standIn(this: unknown, ...parameters: unknown[]): unknown {
    noteCall(parameters)
    if (!hasCalled) followArguments(parameters)
    const maker = new.target as unknown
    if (maker)
      return followResult(Reflect.construct(native, parameters, maker === standIn ? native : (maker as Native)))
    const call = (): unknown => followResult(Reflect.apply(native, this, parameters))
    return does('queue') ? inTurn(native, parameters, call) : call()
  }
  followed.set(native, standIn).set(standIn, standIn)
  const { prototype: _, arguments: _a, caller: _c, ...statics } = Object.getOwnPropertyDescriptors(Object(native))
  standIn.prototype = native.prototype
  return Object.defineProperties(standIn, { ...statics, ...Object.fromEntries(followedMembers(native, 0)) })
}

/** What a call returns keeps its identity, since the addon may get it back. */
function followResult(value: unknown): unknown {
  followHandedObjects()
  if (types.isPromise(value)) {
    if (!hasCalled) value.then(followResult, () => {})
    return value
  }
  if (!isObject(value) || (hasCalled && !does('queue'))) return value
  const copy = followExports(value, MAX_DEPTH - 1)
  if (typeof value === 'function') return copy
  if (copy !== value) note({ type: 'lost-track' })
  return value
}

/** What a package calls to set itself up does not count. */
function noteCall(parameters: unknown[]): void {
  if (does('observe')) mayHandFiles(parameters)
  if (hasCalled) return
  hasCalled = !current.isLoading && caller('target')?.origin !== 'loader'
  if (hasCalled) note({ type: 'native-call' })
}

/** A call that does not count may get more of the addon through a callback, or have functions put on an object. */
function followArguments(parameters: unknown[]): void {
  for (const [at, given] of parameters.entries()) {
    if (typeof given !== 'function') handedOver.add(given)
    else if (!followed.has(given))
      parameters[at] = new Proxy(given, {
        apply: (callback, self, answers) => Reflect.apply(callback, self, answers.map(followResult)),
      })
  }
}

function followHandedObjects(): void {
  for (const given of handedOver)
    if (isObject(given) && isPlain(given) && Object.keys(replaceMembers(given, MAX_DEPTH)).length > 0)
      note({ type: 'lost-track' })
  handedOver.clear()
}

/** How each function was seen to give its result later. The first call of `overlap` runs alone, and shows it. */
const answersBy = new WeakMap<Native, 'promise' | 'callback'>()
let queued = 0
let queue: Promise<unknown> = Promise.resolve()

function inTurn(native: Native, parameters: unknown[], call: () => unknown): unknown {
  const way = answersBy.get(native)
  let onAnswer = (): void => {}
  const callback = parameters.at(-1)
  if (typeof callback === 'function' && way !== 'promise') {
    parameters[parameters.length - 1] = function (this: unknown, ...answer: unknown[]): unknown {
      onAnswer()
      return Reflect.apply(callback, this, answer)
    }
  }
  if (way === undefined) {
    const result = call()
    if (types.isPromise(result)) answersBy.set(native, 'promise')
    else onAnswer = () => answersBy.set(native, 'callback')
    return result
  }
  if (queued++ > 0) note({ type: 'queued', place: ownPlace('target') })
  const untilCalledBack = () =>
    new Promise<void>((resolve) => {
      onAnswer = resolve
      call()
    })
  const turn = queue.then(way === 'promise' ? call : untilCalledBack)
  const leave = (): number => queued--
  queue = turn.then(leave, leave)
  return way === 'promise' ? turn : undefined
}
