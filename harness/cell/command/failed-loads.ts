// Notes the binaries that a thread looked for in vain, and after a failed load, the errors that someone reports.
// Those errors tell a failure that ended a test from one that the package recovered from.
import { afterCall, quietly } from './hooks.js'
import { note } from './notes.js'

interface Loader {
  _cache: Record<string, NodeJS.Module>
  _findPath(request: string, paths: string[]): string | false
}

const Module = process.getBuiltinModule('node:module') as unknown as Loader
const later = queueMicrotask
const BINARY = new RegExp(
  `\\.node$|build/(Release|Debug)/|(${process.platform}|windows)\\w*-(${process.arch}|universal)`,
)
/** These read folders to find a binary, so their failure is seen only as an error. */
const FINDER = /gyp-build|prebuild|require-addon/
const JEST_RESOLVER = /[\\/]jest-resolve[\\/]build[\\/](index|resolver)\.js$/
const MOST_ERRORS = 2000

/** The packages that have looked for a binary and not got one, each with the installed module that led to it. */
const waiting = new Map<string, string | undefined>()
/** By each watched prototype, its plain `name`. */
const plainNames = new Map<object, PropertyDescriptor>()
const unread: [error: unknown, reader: { stack?: string }][] = []
/** These are noted only if no success follows at once. */
let notFound: { request: string; from: string }[] = []
let errorsSeen = 0
let isBusy = false
let hasJustFailed = false
let sandbox: () => object | undefined = () => undefined

export function watchFailedLoads(): void {
  afterCall<string[]>(Module, '_resolveLookupPaths', ([request, parent], paths) => {
    const from = (parent as NodeJS.Module | undefined)?.filename
    if (from) sought(String(request), from, () => Module._findPath(String(request), paths))
  })
  process.on('uncaughtExceptionMonitor', (error) =>
    quietly(() => {
      noteErrors()
      note({ type: 'error', text: textOf(error), how: 'uncaught' })
    }),
  )
}

/** Tests in a `vm` context have their own classes of errors, and Jest has a resolver of its own too. */
export function watchSandboxes(currentSandbox: () => object | undefined): void {
  sandbox = currentSandbox
  const files = Object.keys(Module._cache).filter((file) => JEST_RESOLVER.test(file))
  for (const resolver of new Set(files.map((file) => Module._cache[file]?.exports.default)))
    afterCall(resolver?.prototype ?? {}, 'resolveModuleFromDirIfExists', ([folder, request], found) =>
      sought(String(request), `${folder}/index.js`, () => found),
    )
}

function sought(request: string, from: string, find: () => unknown): void {
  if (BINARY.test(request) && !find()) notFound.push({ request, from })
  else if (!FINDER.test(request)) return
  loadFailed(from)
}

/** `file` is the binary, or the script that looked for one. */
export function loadFailed(file: string): void {
  const isUnderWay = ({ loaded, id }: NodeJS.Module): boolean => !loaded && id.includes('node_modules')
  waiting.set(
    /.*node_modules[\\/](@.*?[\\/])?.*?[\\/]/.exec(file)?.[0] ?? file,
    Object.values(Module._cache).find(isUnderWay)?.id,
  )
  process.off('beforeExit', noteErrorsAtExit).on('beforeExit', noteErrorsAtExit)
  hasJustFailed = true
  later(() => {
    hasJustFailed = false
    noteErrors()
  })
  const context = sandbox()
  const inSandbox = context ? process.getBuiltinModule('node:vm').runInContext('[Error, TypeError]', context) : []
  for (const { prototype } of [Error, TypeError, ...inSandbox]) watchName(prototype)
}

/** A package tries several places, so most failures are followed by a success. Then nothing of ours is left in place. */
export function loadSucceeded(): void {
  if (waiting.size === 0) return
  const stack = plainStack(40)
  for (const place of waiting.keys()) if (stack.includes(place)) waiting.delete(place)
  notFound = notFound.filter(({ from }) => [...waiting.keys()].some((place) => from.startsWith(place)))
  if (waiting.size > 0) return
  for (const [prototype, plain] of plainNames) Reflect.defineProperty(prototype, 'name', plain)
  plainNames.clear()
  process.off('beforeExit', noteErrorsAtExit)
}

export function noteErrorsAtExit(): void {
  noteErrors()
  if (waiting.size > 0 && hasJustFailed) note({ type: 'error', text: plainStack(10), how: 'exit' })
  // Node takes a module that threw out of its cache.
  for (const [place, entry] of waiting)
    if (entry && !Module._cache[entry]) note({ type: 'error', text: `${entry}\n${place}`, how: 'caught' })
}

/** Whoever prints an error, or formats its stack, reads its name. Code that falls back does neither. */
function watchName(prototype: object): void {
  const plain = Object.getOwnPropertyDescriptor(prototype, 'name')
  if (!plain?.configurable || !plain.writable) return
  // A sandbox must not be kept alive, so only this thread's own classes are put back.
  if (prototype instanceof Object) plainNames.set(prototype, plain)
  Object.defineProperty(prototype, 'name', {
    get() {
      if (!isBusy && waiting.size > 0 && errorsSeen++ < MOST_ERRORS)
        quietly(() => unread.push([this, stackHere(30)]) === 1 && later(noteErrors))
      return plain.value
    },
    set(value) {
      Reflect.defineProperty(this, 'name', { ...plain, value, enumerable: this !== prototype })
    },
  })
}

/** This waits for the reader to finish, since it may be in the middle of formatting that very stack. */
function noteErrors(): void {
  for (const request of notFound.splice(0)) note({ type: 'not-found', ...request })
  isBusy = true
  for (const [error, reader] of unread.splice(0))
    quietly(() => note({ type: 'error', text: textOf(error), how: 'read', reader: String(reader.stack) }))
  isBusy = false
}

function stackHere(frames: number): { stack?: string } {
  const [trace, limit, wasBusy] = [{ name: 'Error' }, Error.stackTraceLimit, isBusy]
  isBusy = true
  Reflect.set(Error, 'stackTraceLimit', frames)
  Error.captureStackTrace(trace)
  Reflect.set(Error, 'stackTraceLimit', limit)
  isBusy = wasBusy
  return trace as object
}

/** A test runner's own way to format stacks reads source maps, which takes time. */
function plainStack(frames: number): string {
  const own = Object.getOwnPropertyDescriptor(Error, 'prepareStackTrace')
  if (own?.writable) Reflect.set(Error, 'prepareStackTrace', undefined)
  const stack = String(stackHere(frames).stack)
  if (own?.writable) Reflect.set(Error, 'prepareStackTrace', own.value)
  return stack
}

function textOf(error: unknown, depth = 0): string {
  const { message, stack, cause } = Object(error)
  const own = typeof stack === 'string' && stack.includes(message) ? stack : `${message}\n${stack}`
  // Mocha makes the paths in a stack relative.
  const whole = own.slice(0, 8000).replace(/(?<=^ +at (.* \()?)(?=node_modules)/gm, () => `${process.cwd()}/`)
  return `${whole}${cause && depth < 4 ? `\n${textOf(cause, depth + 1)}` : ''}`
}
