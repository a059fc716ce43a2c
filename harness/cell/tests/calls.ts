// Follows the calls of an addon's exported functions, by name.
import { createStandIns, isNative, isObject, isPlain, MAX_DEPTH, memberNames, type Native } from '../stand-ins.js'
import { isWatched, note, testFile } from './state.js'

const { fileURLToPath } = process.getBuiltinModule('node:url')
const { types } = process.getBuiltinModule('node:util')

const MAX_FRAMES = 30

/** Gives what to export in place of `exports`. `onCall` hears of each call that is no part of the package's loading. */
export function followCalls(binary: string, exports: unknown, onCall: () => void): unknown {
  const names = new Map<Native, string>()
  /** The test file for which each function's call has been noted. */
  const noted = new Map<Native, string | null>()
  const { followExports, replaceMembers } = createStandIns(callInstead, () => {})

  function callInstead(native: Native, self: unknown, parameters: unknown[], maker: Native | undefined): unknown {
    const file = testFile()
    const isNew = noted.get(native) !== file
    const isSetUp = isNew && isLoadingPackage(file)
    if (isNew) note({ type: 'call', binary, name: names.get(native) ?? native.name, file, isSetUp })
    if (!isSetUp) {
      noted.set(native, file)
      onCall()
    }
    const result = maker ? Reflect.construct(native, parameters, maker) : Reflect.apply(native, self, parameters)
    // A package may get the rest of its addon from a call.
    if (isSetUp && isObject(result)) return sameUnlessFunction(result, follow(result))
    if (isObject(result) && typeof result !== 'function' && !types.isProxy(result) && !isPlain(result))
      followExports(result, MAX_DEPTH - 1)
    return result
  }

  function follow(value: unknown): unknown {
    const found = [...functionsIn(value, '', 0)].filter(([native]) => !names.has(native))
    for (const [native, name] of found) if (!names.has(native)) names.set(native, name)
    note({ type: 'exports', binary, names: found.map(([native]) => names.get(native) as string) })
    // An instance may reach the tests through a callback, where nothing sees it.
    for (const [{ prototype }] of found) if (isObject(prototype)) replaceMembers(prototype, MAX_DEPTH - 1)
    return followExports(value, 0)
  }

  return follow(exports)
}

/** An object keeps its identity, since the addon may get it back. */
const sameUnlessFunction = (value: object, followed: unknown): unknown =>
  typeof value === 'function' ? followed : value

/** Each native function that a value leads to, with the path to it. */
function* functionsIn(value: unknown, path: string, depth: number): Generator<[Native, string]> {
  if (!isObject(value) || types.isProxy(value) || depth > MAX_DEPTH) return
  const name = isNative(value) ? path || value.name || 'default' : path
  if (isNative(value)) yield [value, name]
  else if (typeof value === 'function' || (!isPlain(value) && !path.endsWith('.prototype'))) return
  for (const key of [...memberNames(value), ...(isNative(value) ? ['prototype'] : [])]) {
    const { value: member, get, set } = Object.getOwnPropertyDescriptor(value, key) ?? {}
    for (const part of [member, get, set])
      yield* functionsIn(part, name ? `${name}.${key}` : key, depth + Number(key !== 'prototype'))
  }
}

/** Whether the top level of one of the package's modules led here. Each runner has a loader of its own. */
function isLoadingPackage(test: string | null): boolean {
  const isTopLevel = (frame: NodeJS.CallSite): boolean =>
    [null, '', 'Object.<anonymous>'].includes(frame.getFunctionName()) && (frame.getEnclosingLineNumber() ?? 0) <= 1
  const source = frames()
    .filter(isTopLevel)
    .map((frame) => frame.getFileName() ?? '')
    .find((name) => name !== '' && !name.startsWith('node:'))
  if (source === undefined) return false
  const file = source.startsWith('file:') ? fileURLToPath(source) : source
  return file !== test && isWatched(file)
}

function frames(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error
  Object.assign(Error, { prepareStackTrace: (_: Error, all: NodeJS.CallSite[]) => all, stackTraceLimit: MAX_FRAMES })
  const { stack } = new Error()
  Object.assign(Error, { prepareStackTrace, stackTraceLimit })
  return Array.isArray(stack) ? stack : []
}
