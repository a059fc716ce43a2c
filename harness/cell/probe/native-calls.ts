// Follows the calls that reach the target's binaries, whether those use Node-API or V8 itself.
import { binaryPath } from '../platform.js'
import { createStandIns, isObject, isPlain, MAX_DEPTH, type Native } from '../stand-ins.js'
import { mayHandFiles } from './resources.js'
import { caller, current, does, isTargets, note, ownPlace } from './state.js'

const { types } = process.getBuiltinModule('node:util')

const { followExports, replaceMembers, isFollowed } = createStandIns(callInstead, () => note({ type: 'lost-track' }))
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

function callInstead(native: Native, self: unknown, parameters: unknown[], maker: Native | undefined): unknown {
  noteCall(parameters)
  if (!hasCalled) followArguments(parameters)
  if (maker) return followResult(Reflect.construct(native, parameters, maker))
  const call = (): unknown => followResult(Reflect.apply(native, self, parameters))
  return does('queue') ? inTurn(native, parameters, call) : call()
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
    else if (!isFollowed(given))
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
