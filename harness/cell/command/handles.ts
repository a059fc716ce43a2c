// Notes which line made each lasting timer, socket and message port, for the report on a command that does not end.

import type { Socket as UdpSocket } from 'node:dgram'
import type { Server, Socket } from 'node:net'
import { callersOf } from '../callers.js'
import { afterCall, quietly } from './hooks.js'
import { note } from './notes.js'

/** What a thread may spend on this, in units of about 0.2 µs. After that, nothing new is noted. */
const COSTS = { all: 100_000, timer: 1, followed: 10, noted: 250 }
/** A shorter timeout is noted only if it keeps being set again. */
const LONG_MS = 5000
const SHORTEST_MS = 50
/** Timers with one callback and delay are noted this often. Most that come again are routinely cleared. */
const MOST_NOTES = { interval: 50, timeout: 3, port: 5 }
const MOST_FOLLOWED = 100

interface Timer {
  _idleTimeout: number
  _onTimeout: unknown
  _repeat: number | null
}

/** The timers that have one callback and one delay. */
interface Alike {
  id: number
  holding: number
  since: number
  isNoted: boolean
  notes: number
  made: number
}

const { now } = Date
const sourceOf = Function.prototype.call.bind(Function.prototype.toString)
const kinds = new Map<string, Alike>()
let budget = COSTS.all

/** Node tells nobody of timers, and async hooks would slow every promise. So this listens to their constructor. */
export function watchTimers(): void {
  const sample = setTimeout(() => {})
  clearTimeout(sample)
  const prototype = Object.getPrototypeOf(sample)
  const refed = Object.getOwnPropertySymbols(sample).find(({ description }) => description === 'refed')
  if (refed === undefined) return
  function onTimer(this: Timer, value: boolean): void {
    Object.defineProperty(this, refed as symbol, { value, writable: true, enumerable: true, configurable: true })
    budget -= COSTS.timer
    if (budget < 0) Reflect.deleteProperty(prototype, refed as symbol)
    else if (value && (this._repeat || this._idleTimeout >= SHORTEST_MS))
      quietly(() => follow(this, refed as symbol, onTimer))
  }
  Object.defineProperty(prototype, refed, { set: onTimer, configurable: true })
  // A timer that is printed shows its values, and not the accessors that follow it.
  const inspect = Symbol.for('nodejs.util.inspect.custom')
  prototype[inspect] = new Proxy(prototype[inspect], {
    apply: (print, timer, parameters) =>
      Reflect.apply(print, Object.setPrototypeOf({ ...timer }, prototype), parameters),
  })
}

function follow(timer: Timer, refed: symbol, inner: (value: boolean) => void): void {
  const { _idleTimeout: delay, _repeat: repeats } = timer
  const name = `${delay} ${repeats} ${sourceOf(timer._onTimeout)}`
  const alike = kinds.get(name) ?? { id: kinds.size, holding: 0, since: 0, isNoted: false, notes: 0, made: 0 }
  kinds.set(name, alike)
  budget -= COSTS.followed
  if (alike.made++ >= MOST_FOLLOWED && !alike.isNoted) return
  if (alike.holding++ === 0) alike.since = now()
  const key = `timer ${alike.id}`
  const isRenewed = delay <= LONG_MS && now() - alike.since > delay + LONG_MS / 5
  const isLasting = repeats !== null || isRenewed
  if (
    !alike.isNoted &&
    (isLasting || delay > LONG_MS) &&
    alike.notes++ < MOST_NOTES[repeats ? 'interval' : 'timeout']
  ) {
    alike.isNoted = true
    budget -= COSTS.noted
    note({ type: 'opened', key, callers: callersOf(inner), dueAt: isLasting ? null : now() + delay })
  }
  const state: Record<string | symbol, unknown> = { [refed]: true, _destroyed: false }
  const holds = (): number => Number(Boolean(state[refed]) && !state._destroyed)
  for (const field of [refed, '_destroyed'])
    Object.defineProperty(timer, field, {
      get: () => state[field],
      set(value) {
        alike.holding -= holds()
        state[field] = value
        alike.holding += holds()
        if (alike.holding > 0 || !alike.isNoted) return
        alike.isNoted = false
        note({ type: 'closed', key })
      },
    })
}

/** A port holds its thread while it has a listener, and Node then calls `ref()`. Every worker has such a port. */
export function watchPorts(): void {
  const { isMainThread, MessagePort } = process.getBuiltinModule('node:worker_threads')
  if (!isMainThread) return
  const keys = new WeakMap<object, string>()
  let count = 0
  const onRef = (_: unknown, __: unknown, port: object): void => {
    if (keys.has(port) || count >= MOST_NOTES.port) return
    const key = `port ${count++}`
    keys.set(port, key)
    note({
      type: 'opened',
      key,
      callers: callersOf(onRef).filter((place) => !place.startsWith(__filename)),
      dueAt: null,
    })
  }
  afterCall(MessagePort.prototype, 'ref', onRef)
  for (const method of ['unref', 'close'])
    afterCall(MessagePort.prototype, method, (_, __, port) => {
      const key = keys.get(port)
      if (key && keys.delete(port)) note({ type: 'closed', key })
    })
}

/** A socket is noted by its own address. Whether it is still open is seen from outside. */
export function watchSockets(): void {
  const { subscribe } = process.getBuiltinModule('node:diagnostics_channel')
  const asked = new WeakMap<object, string[]>()
  const opened = (socket: Server | Socket | UdpSocket, kind = 'socket'): void => {
    const [callers, address] = [asked.get(socket), socket.address()]
    const local = typeof address === 'string' ? address : (address as { port?: number } | null)?.port
    if (callers && local) note({ type: 'opened', key: `${kind} ${local}`, callers, dueAt: null })
  }
  const onAsk = (message: unknown, channel: string | symbol): void => {
    const { server, socket } = message as { server?: Server; socket?: Socket }
    // Half is kept for timers.
    if (budget < COSTS.all / 2) return
    budget -= COSTS.noted
    asked.set((server ?? socket) as object, callersOf(onAsk))
    const [event, kind] = channel === 'udp.socket' ? ['listening', 'udp'] : ['connect', 'socket']
    socket?.once(event, () => quietly(() => opened(socket, kind)))
  }
  subscribe('udp.socket', onAsk)
  subscribe('net.client.socket', onAsk)
  subscribe('tracing:net.server.listen:asyncStart', onAsk)
  subscribe('tracing:net.server.listen:asyncEnd', (message) =>
    quietly(() => opened((message as { server: Server }).server)),
  )
}
