// When the threads of a command prove a deadlock. A test runner keeps timers going while it waits for a worker, so a
// part of the command may be dead for good while the rest still moves.

import type { ThreadStack } from '../host/host.js'
import type { ThreadWait } from '../host/inspector.js'
import { isInAddon, isNodeLibrary } from '../host/runtime/node-symbols.js'
import { groupBy } from '../model/collections.js'

/** Threads that can never run again, provided that none of them ran while they were being read. */
export interface Knot {
  /**
   * `process` is a whole process that waits for nothing outside itself. `locks` is a ring of mutexes in one. `command`
   * is every thread of the command, which a signal might still wake.
   */
  kind: 'process' | 'locks' | 'command'
  threads: ThreadWait[]
}

/** `threads` must have been observed with no channels, so that a wait for another process is never `stuck`. */
export function knotsAmong(threads: ThreadWait[]): Knot[] {
  return [...groupBy(threads, ({ pid }) => String(pid)).values()].flatMap((own): Knot[] => {
    const isLocked = own.some(({ pid, tid, kind }) => tid === pid && kind === 'lock')
    if (isLocked && own.every(({ stuck, kind }) => stuck && kind !== 'other'))
      return [{ kind: 'process', threads: own }]
    return own.flatMap((first) => {
      const chain = deadChain(first, own)
      return chain ? [{ kind: 'locks', threads: chain }] : []
    })
  })
}

/** Follows each thread to the one that it waits for. It gives them if they end in a ring, or at a thread that is gone. */
function deadChain(first: ThreadWait, own: ThreadWait[]): ThreadWait[] | null {
  const chain: ThreadWait[] = []
  for (let next: ThreadWait | undefined = first; next && !chain.includes(next); ) {
    const awaits: number | undefined = next.awaits
    if (!next.stuck || awaits === undefined) return null
    chain.push(next)
    next = own.find(({ tid }) => tid === awaits)
  }
  return chain
}

/**
 * Whether the stacks show a knot to be an addon's doing. A test may park a process on purpose, as with `Atomics.wait`,
 * and kill it later: that is no fault. `listening` are the processes in which a signal would run JavaScript.
 */
export function isAddonsKnot({ kind, threads }: Knot, stacks: ThreadStack[], listening: number[]): boolean {
  const own = stacks.filter((stack) => threads.some(({ tid }) => tid === stack.tid))
  if (kind === 'command') {
    const locked = threads.filter((thread) => thread.kind === 'lock' && !listening.includes(thread.pid))
    return own.some((stack) => locked.some(({ tid }) => tid === stack.tid) && addonCalledIn(stack) !== null)
  }
  const isIn = (name: RegExp, stack: ThreadStack | undefined): boolean =>
    stack?.frames.slice(0, 4).some((frame) => name.test(frame.function?.[0] ?? '')) === true
  if (kind === 'locks') {
    // Threads that are joined are alive, so a chain that does not end at a mutex was misread.
    const last = own.find(({ tid }) => tid === threads.at(-1)?.tid)
    if (!isIn(/pthread_mutex_lock/, last) || !own.every((stack) => isIn(/pthread_mutex_lock|join/, stack))) return false
  }
  return own.some((stack) => addonCalledIn(stack) !== null)
}

/** A knot's threads as they are `now`, if each is in the very wait that it was in. */
export function stillWaiting({ threads }: Knot, now: ThreadWait[]): ThreadWait[] | null {
  const same = threads.flatMap(
    ({ tid, kind, lock, awaits }) =>
      now.find(
        (one) => one.tid === tid && one.stuck && one.kind === kind && one.lock === lock && one.awaits === awaits,
      ) ?? [],
  )
  return same.length === threads.length ? same : null
}

/** The addon that the runtime has called on this thread. An addon's own idle threads were not called by the runtime. */
export function addonCalledIn({ frames }: ThreadStack): string | null {
  const index = frames.findIndex(isInAddon)
  const isRuntime = ({ library, code }: ThreadStack['frames'][number]): boolean =>
    library === undefined ? code : isNodeLibrary(library)
  return index >= 0 && frames.slice(index + 1).some(isRuntime) ? (frames[index]?.library ?? null) : null
}
