// Follows the files and ports that the workload's own code uses.
import type { ResourceUse } from '../../model/probe.js'
import type { FileLine } from '../../model/stack.js'
import { TMP_FOLDER } from '../protocol.js'
import { isObject } from '../stand-ins.js'
import { current, does, intercept, note, orders, ownPlace } from './state.js'

const fs = process.getBuiltinModule('node:fs')
const { join, resolve, sep } = process.getBuiltinModule('node:path')
const { types } = process.getBuiltinModule('node:util')
const { statSync } = fs

/** The functions that change a file, with the place of its name among their arguments. */
const WRITES = { writeFile: 0, appendFile: 0, createWriteStream: 0, mkdir: 0, truncate: 0 }
const COPIES = { copyFile: 1, cp: 1, rename: 1, link: 1, symlink: 1 }
const REMOVES = ['unlink', 'rm', 'rmdir']
const READS = ['open', 'readFile', 'createReadStream', 'readdir', 'stat', 'lstat', 'access', 'exists']

const PAUSE_MS = { file: 4, port: 30, all: 600 }
const MAX_HANDED = 500

const tmp = join(orders.folder ?? '', TMP_FOLDER)
/** While it is observed, `ctx.tmpDir` is a folder inside `os.tmpdir()`, so that the two can be told apart. */
export const contextFolder = (): string => join(tmp, 'ctx')

function useOf(action: ResourceUse['action'], path: string, place: FileLine | null): ResourceUse {
  const isIn = (folder: string): boolean => `${path}${sep}`.startsWith(folder + sep)
  const [scope, name] = isIn(contextFolder())
    ? (['ctx', `ctx.tmpDir${path.slice(contextFolder().length)}`] as const)
    : isIn(tmp)
      ? (['tmp', `os.tmpdir()${path.slice(tmp.length)}`] as const)
      : (['outside', path] as const)
  const { worker, iteration } = current
  return { type: 'use', action, name, scope, hasPid: name.includes(String(process.pid)), worker, iteration, place }
}

let pausedMs = 0

function pause(ms: number): void {
  if (!does('widen') || pausedMs > PAUSE_MS.all) return
  pausedMs += ms
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms * (0.5 + Math.random()))
}

/** `use` is null for a read. */
export type FileListener = (path: string, use: ResourceUse | null) => void

export function followFiles(listener?: FileListener): void {
  const changed = new Set<string>()
  function meet(given: unknown, action: 'writes' | 'removes' | null): unknown {
    if (typeof given !== 'string' && !(given instanceof URL && given.protocol === 'file:')) return
    const path = typeof given === 'string' ? resolve(given) : process.getBuiltinModule('node:url').fileURLToPath(given)
    const place = (action !== null || changed.has(path)) && !path.startsWith('/dev/') ? ownPlace() : null
    if (place === null) {
      // The package's JavaScript changes it, but only the workload knows `ctx.tmpDir`.
      const isHanded = action !== null && does('observe') && path.startsWith(contextFolder() + sep)
      return void (isHanded && note(useOf('hands', path, ownPlace('target'))))
    }
    const use = action && useOf(action, path, place)
    changed.add(path)
    if (use && !does('widen')) note(use)
    listener?.(path, use)
    pause(PAUSE_MS.file)
    return () => action === 'writes' && pause(PAUSE_MS.file)
  }
  function follow(name: string, before: (parameters: unknown[]) => unknown): void {
    intercept(fs, name, before)
    intercept(fs, `${name}Sync`, before)
    intercept(fs.promises, name, before)
  }
  const { O_WRONLY, O_RDWR } = fs.constants
  const writes = (flags: unknown): boolean =>
    typeof flags === 'number' ? (flags & (O_WRONLY | O_RDWR)) !== 0 : typeof flags === 'string' && /[wa+]/.test(flags)
  for (const [name, at] of Object.entries({ ...WRITES, ...COPIES })) follow(name, (given) => meet(given[at], 'writes'))
  for (const name of REMOVES) follow(name, ([path]) => meet(path, 'removes'))
  for (const name of READS)
    follow(name, ([path, flags]) => meet(path, name === 'open' && writes(flags) ? 'writes' : null))
}

export function followPorts(): void {
  function listens([first]: unknown[], server: unknown): void {
    const address = typeof first === 'object' ? (Object(first).port ?? Object(first).path) : first
    const place = ['number', 'string'].includes(typeof address) && Number(address) !== 0 ? ownPlace() : null
    if (place === null) return
    note(useOf('listens', Number.isNaN(Number(address)) ? resolve(address) : `port ${address}`, place))
    Object(server).prependOnceListener('listening', () => pause(PAUSE_MS.port))
  }
  intercept(process.getBuiltinModule('node:net').Server.prototype, 'listen', listens)
  intercept(process.getBuiltinModule('node:dgram').Socket.prototype, 'bind', listens)
}

/** What a child process uses cannot be seen, so the child stands for it. */
export function followChildren(): void {
  function starts(): void {
    const place = ownPlace()
    if (place) note(useOf('writes', 'a file or a port of its child process', place))
  }
  const children = process.getBuiltinModule('node:child_process')
  intercept(children.ChildProcess.prototype, 'spawn', starts)
  for (const name of ['execSync', 'execFileSync', 'spawnSync']) intercept(children, name, starts)
}

const startedAt = Date.now()
const handed = new Map<string, [path: string, use: ResourceUse]>()

/** Any short text that the addon is given may name a file, among its options too. */
export function mayHandFiles(parameters: unknown[]): void {
  const optionsIn = (given: unknown): unknown[] =>
    isObject(given) && !types.isProxy(given) && Object.getPrototypeOf(given) === Object.prototype
      ? Object.values(Object.getOwnPropertyDescriptors(given)).map(({ value }) => value)
      : [given]
  for (const text of parameters.flatMap(optionsIn)) {
    if (typeof text !== 'string' || !/^[^\n\0]{1,300}$/.test(text) || handed.size >= MAX_HANDED) continue
    const [path, key] = [resolve(text), `${current.worker} ${text}`]
    if (handed.has(key) || `${process.cwd()}${sep}`.startsWith(join(path, sep))) continue
    const use = useOf('hands', path, ownPlace('target'))
    // The package may have chosen the name, but only the workload knows `ctx.tmpDir`.
    if (use.place !== null || use.scope === 'ctx') handed.set(key, [path, use])
  }
}

/** Notes those that have turned out to be files which changed. */
export function noteHandedFiles(): void {
  for (const [path, use] of handed.values()) {
    try {
      if (statSync(path).mtimeMs >= startedAt) note(use)
    } catch {
      // It is no file.
    }
  }
}
