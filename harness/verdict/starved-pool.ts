// Finds a process in which every thread of Node's pool waits in an addon, with work queued behind them.
import { basename } from 'node:path'
import { isPoolThread } from '../host/runtime/node-symbols.js'
import { ownerOf } from '../installed/owner.js'
import { groupBy } from '../model/collections.js'
import { counted } from '../model/quantities.js'
import type { Stack } from '../model/stack.js'
import { addonIn } from './frames.js'

/** libuv's limit. */
const MOST_THREADS = 1024

export interface StarvedPool {
  threads: [Stack, ...Stack[]]
  /** The requests that no thread has taken. */
  queued: number
  /** A size of the pool that has a thread for every request, and one to spare. Null if none has. */
  enough: number | null
}

/** Threads that have just run are working through the queue, however slowly. */
export const starvedPool = (stacks: Stack[]): StarvedPool | null => fullPool(stacks, ({ isStill }) => isStill === true)

/** A pool whose threads are all inside addons, with work queued behind them. */
export function fullPool(stacks: Stack[], counts: (thread: Stack) => boolean = () => true): StarvedPool | null {
  for (const own of groupBy(stacks, ({ pid }) => String(pid)).values()) {
    const [first, ...others] = own.filter(({ nativeFrames }) => isPoolThread(nativeFrames))
    if (first === undefined) continue
    const threads: StarvedPool['threads'] = [first, ...others]
    const requests = own.reduce((sum, stack) => sum + (stack.requests ?? 0), 0)
    if (requests <= threads.length || !threads.every((stack) => counts(stack) && addonIn(stack))) continue
    const size = 2 ** Math.ceil(Math.log2(requests + 1))
    return { threads, queued: requests - threads.length, enough: size <= MOST_THREADS ? size : null }
  }
  return null
}

export function starvedPoolText({ threads, queued }: StarvedPool): string {
  const binaries = new Set(threads.map((stack) => addonIn(stack)?.binary as string))
  const places = [...binaries].map((file) => {
    const { package: name, folder } = ownerOf(file)
    return folder === null ? name : `${basename(file)} of ${name}`
  })
  const states = [...new Set(threads.map(({ state }) => state))].join(' or ')
  const who =
    threads.length === 1 ? "The one thread of Node's pool was" : `All ${threads.length} threads of Node's pool were`
  return `${who} ${states} in ${places.join(' and ')}, with ${counted(queued, 'more request')} queued`
}
