// Finds the event loop that kept a trial from ending.
import type { Fault, Holder, Stack } from '../model/trial.js'
import { type Facts, isHang, runsJavaScript } from './facts.js'

export interface HeldLoop {
  /** Null for a main thread. */
  worker: number | null
  /** The most telling first. */
  holders: Holder[]
  /** False if the thread may have been waiting for work that was still to come. */
  isCertain: boolean
}

/** A worker comes late, since it may only be waiting for what holds its own loop. */
const KINDS: Holder['kind'][] = ['thread-safe-function', 'native-handle', 'worker', 'node-handle']
const rank = ({ kind }: Holder): number => KINDS.indexOf(kind)

export function heldLoop({ fault, example: { stacks } }: Facts): HeldLoop | null {
  if (!isHang(fault)) return null
  const [first] = (fault.scene ? idleInCommand(stacks, fault) : lingering(stacks, fault))
    .map(({ worker = null, holders = [] }) => ({ worker, holders: holders.toSorted((a, b) => rank(a) - rank(b)) }))
    .filter(({ holders }) => holders.length > 0)
    .sort((a, b) => rank(a.holders[0] as Holder) - rank(b.holders[0] as Holder))
  return first ? { ...first, isCertain: fault.outcome !== 'timed-out' } : null
}

function lingering(stacks: Stack[], { outcome, worker, pid }: Fault): Stack[] {
  const isStruck = (stack: Stack): boolean => stack.worker === worker
  return outcome === 'lingered' ? stacks.filter((stack) => stack.pid === (pid ?? stack.pid) && isStruck(stack)) : []
}

/** A command does not say when its work is done, so this leaves out each loop that may still be waiting for some. */
function idleInCommand(stacks: Stack[], { scene }: Fault): Stack[] {
  // V8 has an event loop of its own, for delayed tasks, and that one keeps nothing alive.
  const loops = stacks.filter(runsJavaScript)
  if (loops.some(({ activity }) => activity !== 'events')) return []
  // A worker that is being stopped runs its loop until its pending work ends. It is stuck, and not held open.
  if (loops.some((stack) => stack.nativeFrames.some((frame) => frame.function?.includes('RunCleanup')))) return []
  const has = ({ holders = [] }: Stack, ...kinds: Holder['kind'][]) => holders.some(({ kind }) => kinds.includes(kind))
  const expectsEvents = ({ holders = [] }: Stack): boolean =>
    holders.some(({ kind, isMessagePort }) => kind === 'node-handle' && !isMessagePort)
  // A test runner waits for the worker that runs its test, and a program for a worker that has a timer or a socket.
  const mayNeedWorkers = ({ pid }: Stack): boolean =>
    scene?.test?.inThread === true || loops.some((other) => other.pid === pid && expectsEvents(other))
  return loops.filter(
    (stack) =>
      !expectsEvents(stack) &&
      (has(stack, 'thread-safe-function', 'native-handle') || (has(stack, 'worker') && !mayNeedWorkers(stack))),
  )
}
