// What the parts of the probe share: its orders, its log, and whose code is running.
import type { ProbeAction, ProbeNote } from '../../model/probe.js'
import type { FileLine } from '../../model/stack.js'
import { PROBE_FILE, PROBE_VARIABLE, type ProbeOrders } from './hooks.js'

const { openSync, writeSync } = process.getBuiltinModule('node:fs')
const { join, sep } = process.getBuiltinModule('node:path')
const { fileURLToPath } = process.getBuiltinModule('node:url')

const MAX_NOTES = 5000
const FRAME = /^\s+at (?:async )?(?:.*? \()?((?:node:|file:|\/|\w:\\).*):(\d+):\d+\)?$/gm

export const orders: ProbeOrders = JSON.parse(process.env[PROBE_VARIABLE] ?? '{ "does": [] }')
export const does = (action: ProbeAction): boolean => orders.does.includes(action)

/** The call that began last on this thread. A thread or child of the workload's own is never `isLoading`. */
export const current: { worker: number | null; iteration: number | null; isLoading: boolean } = {
  worker: null,
  iteration: null,
  isLoading: false,
}

const noted = new Set<string>()
let log: number | undefined

export function note(said: ProbeNote): void {
  const line = `${JSON.stringify(said)}\n`
  if (noted.has(line) || noted.size >= MAX_NOTES) return
  noted.add(line)
  try {
    log ??= openSync(join(orders.folder, PROBE_FILE), 'a')
    writeSync(log, line)
  } catch {
    // The workload must not fail for it.
  }
}

/** `loader` is Node's, evaluating a module. `other` is the rest of Node, and packages that the workload uses. */
type Origin = 'own' | 'target' | 'harness' | 'loader' | 'other'

export function isTargets(file: string): boolean {
  const isIn = (folder: string) => file.startsWith(folder + sep) && !isInstalled(file.slice(folder.length))
  return orders.target.binaries.includes(file) || orders.target.folders.some(isIn)
}

const isInstalled = (file: string): boolean => file.split(sep).includes('node_modules')

export function originOf(file: string): Origin {
  if (file.startsWith('node:')) return file.startsWith('node:internal/modules/') ? 'loader' : 'other'
  if (orders.workload.includes(file)) return 'own'
  if (file.startsWith(__dirname + sep)) return file === __filename ? 'other' : 'harness'
  return isTargets(file) ? 'target' : isInstalled(file) ? 'other' : 'own'
}

/** The innermost frame that is not `other`, nor of the origin to pass `through`. */
export function caller(through?: Origin): { origin: Origin; place: FileLine } | null {
  const { stackTraceLimit } = Error
  Error.stackTraceLimit = 40
  const stack = String(new Error().stack)
  Error.stackTraceLimit = stackTraceLimit
  for (const [, source = '', line] of stack.matchAll(FRAME)) {
    const file = source.startsWith('file:') ? fileURLToPath(source) : source
    const origin = originOf(file)
    if (origin !== 'other' && origin !== through) return { origin, place: { file, line: Number(line) } }
  }
  return null
}

/** The workload's line that led here. Null if the package or the harness is acting. */
export function ownPlace(through?: Origin): FileLine | null {
  const frame = caller(through)
  return frame?.origin === 'own' ? frame.place : null
}

/** Has `before` see each call of a method first. It may give a function to run once the method has returned. */
export function intercept(
  holder: object,
  name: string,
  before: (parameters: unknown[], self: unknown) => unknown,
): void {
  const methods = holder as Record<string, (...parameters: unknown[]) => unknown>
  const method = methods[name]
  if (typeof method !== 'function') return
  methods[name] = new Proxy(method, {
    apply(target, self, parameters) {
      const after = before(parameters, self)
      const result = Reflect.apply(target, self, parameters)
      if (typeof after === 'function') after()
      return result
    },
  })
}
