// Follows the timers, servers and children that the workload's own code starts, and lets go of them when its calls end.
import type { ChildProcess } from 'node:child_process'
import type { FileLine } from '../../model/stack.js'
import { intercept, note, ownPlace } from './state.js'

/** By the names that async hooks give them. */
const KINDS: Record<string, string> = {
  Timeout: 'timer',
  TCPWRAP: 'socket',
  UDPWRAP: 'socket',
  FSEVENTWRAP: 'file watcher',
  STATWATCHER: 'file watcher',
  WORKER: 'worker',
  MESSAGEPORT: 'message port',
}
const PRUNE_AT = 1000
const soon = queueMicrotask

interface OpenHandle {
  unref(): void
  hasRef?(): boolean
  listening?: boolean
  _destroyed?: boolean
}

const open = new Map<OpenHandle, { what: string; place: FileLine }>()
const children = new Map<ChildProcess, FileLine>()
let isIdle = false

function add(handle: OpenHandle, what: string, place: FileLine | null): void {
  if (place === null) return
  if (open.size > PRUNE_AT) for (const old of open.keys()) if (!holdsLoop(old)) open.delete(old)
  open.set(handle, { what, place })
  // A timer may start the next one.
  if (isIdle) soon(releaseHandles)
}

const holdsLoop = (handle: OpenHandle): boolean =>
  handle.listening ?? (!handle._destroyed && (handle.hasRef?.() ?? true))

export function followHandles(): void {
  process.on('exit', () => {
    for (const child of children.keys()) child.kill('SIGKILL')
  })
  const init = (_id: number, type: string, _trigger: number, resource: object): void => {
    if (Object.hasOwn(KINDS, type)) add(resource as OpenHandle, KINDS[type] as string, ownPlace())
  }
  process.getBuiltinModule('node:async_hooks').createHook({ init }).enable()
  intercept(process.getBuiltinModule('node:child_process').ChildProcess.prototype, 'spawn', (_, child) => {
    const place = ownPlace()
    if (place) children.set(child as ChildProcess, place)
  })
  // A server's handle is made only once its host has been looked up.
  intercept(process.getBuiltinModule('node:net').Server.prototype, 'listen', (_, server) =>
    add(server as OpenHandle, 'server', ownPlace()),
  )
}

export function holdHandles(): void {
  isIdle = false
}

export function releaseHandles(): void {
  isIdle = true
  for (const [handle, { what, place }] of open) {
    if (holdsLoop(handle)) note({ type: 'released', what, place })
    handle.unref()
    open.delete(handle)
  }
  // A child may still serve later calls, so it is ended only with the thread.
  for (const [child, place] of children) {
    if (child.exitCode !== null || child.signalCode !== null) children.delete(child)
    else {
      note({ type: 'released', what: 'child process', place })
      for (const part of [child, child.channel, ...child.stdio]) Object(part).unref?.()
    }
  }
}
