// Reads an idle thread's libuv loop from outside, to learn which handles keep it running. Node lists neither
// thread-safe functions nor an addon's own handles, and this way nothing has to run inside the process.
// The offsets are those of libuv 1.x on 64-bit Linux, whose structures are a stable part of its ABI.

import { closeSync, openSync, readSync } from 'node:fs'
import { constants } from 'node:os'
import type { CodePointer, LoopHandle, LoopState, ThreadWait } from '../inspector.js'
import { orElse } from '../or-else.js'
import { readProc } from './proc.js'
import { endpointFinder } from './sockets.js'

const WORD = 8
const LOOP = { handles: 16n, requests: 32n, epoll: 64n }
const HANDLE = { loop: 8n, type: 16n, link: 32n, flags: 88n, callbacks: 96n, signal: 104n }
/** Where each type of handle has its descriptor. */
const DESCRIPTOR: Record<string, bigint> = { tcp: 184n, pipe: 184n, udp: 176n }
const ASYNC_HANDLE_BYTES = 128n
const [CLOSING, ACTIVE, REFERENCED] = [1, 4, 8]
/** In the order of `uv_handle_type`. */
const TYPES =
  'unknown async check fs_event fs_poll handle idle pipe poll prepare process stream tcp timer tty udp signal'.split(
    ' ',
  )
/** `uv__io_poll` keeps 12 KB of events on the stack, and its callers hold the loop's address. */
const STACK_WORDS = 2048
/** A thread-safe function has at least this many words after its handle, and its callbacks are among them. */
const OWNER_WORDS = 10
const MAX_HANDLES = 10_000

/** Gives fewer words than asked for where the memory ends or cannot be read. */
type ReadWords = (address: bigint, words: number) => bigint[]

export function loopOf(thread: ThreadWait): LoopState {
  const state = (read: ReadWords, loop: bigint): LoopState[] => [
    { requests: intAt(read, loop + LOOP.requests), handles: holdersIn(read, activeHandlesOf(read, loop), thread.pid) },
  ]
  return fromLoop(thread, state)[0] ?? { handles: [], requests: 0 }
}

export function requestsOf(thread: ThreadWait): number {
  return fromLoop(thread, (read, loop) => [intAt(read, loop + LOOP.requests)])[0] ?? 0
}

/** Node listens by itself for the end of a child and for a new size of the terminal. */
export function listensForSignals(thread: ThreadWait): boolean {
  const { SIGCHLD, SIGWINCH } = constants.signals
  return fromLoop(thread, (read, loop) =>
    activeHandlesOf(read, loop)
      .filter((handle) => typeOf(read, handle) === 'signal')
      .map((handle) => intAt(read, handle + HANDLE.signal)),
  ).some((signal) => signal !== SIGCHLD && signal !== SIGWINCH)
}

function fromLoop<T>({ pid, tid, kind }: ThreadWait, use: (read: ReadWords, loop: bigint) => T[]): T[] {
  const [, epoll, , , , , , stack] = readProc(`${pid}/task/${tid}/syscall`).split(' ')
  if (kind !== 'events' || epoll === undefined || stack === undefined) return []
  const memory = orElse(null, () => openSync(`/proc/${pid}/mem`, 'r'))
  if (memory === null) return []
  const read: ReadWords = (address, count) => {
    const words = new BigUint64Array(count)
    const bytes = orElse(0, () => readSync(memory, words, 0, words.byteLength, address))
    return [...words.subarray(0, bytes / WORD)]
  }
  try {
    const isIt = (word: bigint): boolean => mayBeAddress(word) && isLoop(read, word, Number(epoll))
    const loop = [...new Set(read(BigInt(stack), STACK_WORDS))].find(isIt)
    return loop === undefined ? [] : use(read, loop)
  } finally {
    closeSync(memory)
  }
}

/** Most words on a stack are no address, and a read that fails is slow, since Node makes an error for it. */
const mayBeAddress = (word: bigint): boolean => word % 8n === 0n && word >= 1n << 16n && word < 1n << 48n
const wordAt = (read: ReadWords, address: bigint): bigint => read(address, 1)[0] ?? 0n
const intAt = (read: ReadWords, address: bigint): number => Number(BigInt.asUintN(32, wordAt(read, address)))
const typeOf = (read: ReadWords, handle: bigint): string => TYPES[intAt(read, handle + HANDLE.type)] ?? 'unknown'

/** A loop holds the descriptor that the thread waits on, and its first handle points back to it. */
function isLoop(read: ReadWords, address: bigint, epoll: number): boolean {
  if (intAt(read, address + LOOP.epoll) !== epoll) return false
  return wordAt(read, wordAt(read, address + LOOP.handles) - HANDLE.link + HANDLE.loop) === address
}

function activeHandlesOf(read: ReadWords, loop: bigint): bigint[] {
  const handles: bigint[] = []
  let link = wordAt(read, loop + LOOP.handles)
  for (let count = 0; count < MAX_HANDLES && link !== loop + LOOP.handles; count++, link = wordAt(read, link)) {
    const handle = link - HANDLE.link
    // The thread may have woken and changed the list.
    if (wordAt(read, handle + HANDLE.loop) !== loop) return []
    if ((intAt(read, handle + HANDLE.flags) & (CLOSING | ACTIVE)) === ACTIVE) handles.push(handle)
  }
  return handles
}

function holdersIn(read: ReadWords, handles: bigint[], pid: number): LoopHandle[] {
  const [codeAt, endpointOf] = [codeFinder(pid), endpointFinder(pid)]
  return handles
    .filter((handle) => intAt(read, handle + HANDLE.flags) & REFERENCED)
    .map((handle) => {
      const type = typeOf(read, handle)
      const descriptor = DESCRIPTOR[type]
      const endpoint = descriptor && endpointOf(intAt(read, handle + descriptor))
      return {
        type,
        ...(endpoint ? { endpoint } : {}),
        callback: read(handle + HANDLE.callbacks, 3).flatMap(codeAt)[0] ?? null,
        ownerCallbacks: type === 'async' ? read(handle + ASYNC_HANDLE_BYTES, OWNER_WORDS).flatMap(codeAt) : [],
      }
    })
}

/** Gives the place in a library's code that an address points to, if it does. */
function codeFinder(pid: number): (address: bigint) => CodePointer[] {
  const maps = [...readProc(`${pid}/maps`).matchAll(/^(\w+)-(\w+) ..(.). \w+ \S+ \d+ +(\/.*)$/gm)].map(
    ([, start, end, executable, library = '']) => ({
      ...{ start: BigInt(`0x${start}`), end: BigInt(`0x${end}`) },
      ...{ isCode: executable === 'x', library },
    }),
  )
  return (address) => {
    const library = maps.find(({ start, end, isCode }) => isCode && start <= address && address < end)?.library
    const first = maps.find((map) => map.library === library)
    return first ? [{ library: first.library, offset: Number(address - first.start) }] : []
  }
}
