// What the parts of the tests' preload share: its orders, its notes, and what the threads of a process tell each other.
import { TEST_FILE_KEY } from '../command/protocol.js'
import { TESTS_NOTES_FILE, TESTS_VARIABLE, type TestsNote, type TestsOrders } from './protocol.js'

// Taken now, in case a test replaces them.
const { appendFileSync, realpathSync } = process.getBuiltinModule('node:fs')
const { join, sep } = process.getBuiltinModule('node:path')
const { getEnvironmentData, setEnvironmentData, threadId } = process.getBuiltinModule('node:worker_threads')
const { stringify } = JSON

export const orders: TestsOrders = JSON.parse(process.env[TESTS_VARIABLE] as string)

export function note(what: TestsNote): void {
  try {
    appendFileSync(join(orders.folder, TESTS_NOTES_FILE), `\n${stringify({ ...what, pid: process.pid, threadId })}`)
  } catch {
    // The trial is over. A note that is missing can only cost a tick.
  }
}

/** The places in `shared`: which thread a sweep follows, and its stops so far. */
export const [FOLLOWED, STOPS] = [0, 1]

interface Family {
  /** 0 on the main thread, 1 in its workers, and so on. */
  depth: number
  shared: Int32Array
}

const parent = getEnvironmentData(TESTS_VARIABLE) as Family | undefined
export const depth: number = parent ? parent.depth + 1 : 0
export const shared: Int32Array = parent?.shared ?? new Int32Array(new SharedArrayBuffer(8))
setEnvironmentData(TESTS_VARIABLE, { depth, shared })

/** A worker thread learns its script only after the preload. */
export function mainScript(): string | null {
  try {
    return realpathSync(require.resolve(process.argv[1] as string))
  } catch {
    return null
  }
}

let script: string | null | undefined

/** Under a runner that is not known, and under `node --test`, the main script is the test file. */
export function testFile(): string | null {
  const named: string | null | undefined = Reflect.get(process, TEST_FILE_KEY)
  if (named !== undefined) return named
  script ??= mainScript()
  return script !== null && isInstalled(script) ? null : script
}

const isInstalled = (file: string): boolean => file.split(sep).includes('node_modules')

export function isWatched(file: string): boolean {
  if (orders.watches === null) return file.endsWith('.node') || isInstalled(file)
  const isIn = (folder: string) => file.startsWith(folder + sep) && !isInstalled(file.slice(folder.length))
  return orders.watches.binaries.includes(file) || orders.watches.folders.some(isIn)
}

// Taken before the notes' preload watches it.
const { dlopen } = process

export function loadOwnAddon<Exports>(file: string): Exports {
  const addon = { exports: {} }
  dlopen.call(process, addon, file)
  return addon.exports as Exports
}
