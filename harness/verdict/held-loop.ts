// Finds the event loop that kept a trial from ending.

import type { Holder, Stack } from '../model/stack.js'
import type { Fault } from '../model/trial.js'
import { type Facts, isHang, runsJavaScript } from './facts.js'

export interface HeldLoop {
  /** Null for a main thread. */
  worker: number | null
  /** The most telling first. */
  holders: Holder[]
  /** False if the thread may have been waiting for work that was still to come. */
  isCertain: boolean
}

/** A timer that is due sooner may be what a test or a program is rightly waiting for. */
export const LASTING_MS = 60_000

/** A worker comes late, since it may only be waiting for what holds its own loop. */
const KINDS: Holder['kind'][] = ['thread-safe-function', 'native-handle', 'worker', 'node-handle']
const rank = ({ kind }: Holder): number => KINDS.indexOf(kind)

export function heldLoop({ fault, example: { stacks } }: Facts): HeldLoop | null {
  if (!isHang(fault)) return null
  const held = fault.scene ? idleInCommand(stacks, fault.scene.test?.inThread === true) : lingering(stacks, fault)
  const first = mostTelling(held)
  if (first === undefined) return null
  const isCertain = fault.outcome !== 'timed-out' || first.holders.every((one) => isSettled(one, first, stacks, fault))
  return { worker: first.worker ?? null, holders: first.holders, isCertain }
}

/** The loop with the most telling holder, which comes first in it. */
export function mostTelling(loops: Stack[]): (Stack & { holders: Holder[] }) | undefined {
  return loops
    .map((stack) => ({ ...stack, holders: (stack.holders ?? []).toSorted((a, b) => rank(a) - rank(b)) }))
    .filter(({ holders }) => holders.length > 0)
    .sort((a, b) => rank(a.holders[0] as Holder) - rank(b.holders[0] as Holder))[0]
}

/** Whether no more work can be expected from a holder. A connection may get its answer, and an addon's thread may call. */
function isSettled({ kind, role, file }: Holder, { pid }: Stack, stacks: Stack[], { wasIdle }: Fault): boolean {
  const threads = stacks.filter((stack) => stack.pid === pid)
  if (kind === 'worker') return wasIdle === true || threads.every(({ activity }) => activity !== 'running')
  if (kind === 'node-handle') return wasIdle === true && role !== 'connection'
  return wasIdle === true && !threads.some(({ nativeFrames }) => nativeFrames.some(({ library }) => library === file))
}

function lingering(stacks: Stack[], { outcome, worker, pid }: Fault): Stack[] {
  const isStruck = (stack: Stack): boolean => stack.worker === worker
  return outcome === 'lingered' ? stacks.filter((stack) => stack.pid === (pid ?? stack.pid) && isStruck(stack)) : []
}

/** A command does not say when its work is done, so this leaves out each loop that may still be waiting for some. */
export function idleInCommand(stacks: Stack[], testsInThreads: boolean): Stack[] {
  // V8 has an event loop of its own, for delayed tasks, and that one keeps nothing alive.
  const loops = stacks.filter(runsJavaScript)
  if (loops.some(({ activity }) => activity !== 'events')) return []
  // A worker that is being stopped runs its loop until its pending work ends. It is stuck, and not held open.
  if (loops.some((stack) => stack.nativeFrames.some((frame) => frame.function?.includes('RunCleanup')))) return []
  const hasHandles = ({ holders = [] }: Stack): boolean =>
    holders.some(({ kind, isMessagePort }) => kind === 'node-handle' && !isMessagePort)
  // A test runner waits for the worker that runs its test, and a program for a worker that has a timer or a socket.
  const mayNeedWorkers = (stack: Stack): boolean =>
    testsInThreads ||
    loops.some((other) => other !== stack && other.pid === stack.pid && (hasHandles(other) || other.requests))
  // While a test or a program waits for a timer or a request, the servers and timers around it may be needed.
  const isAnyWaiting = loops.some(isWaiting)
  const tells = (stack: Stack, { kind, isMessagePort }: Holder): boolean => {
    // A worker's port only waits for its parent.
    if (isMessagePort) return stack.worker === null && !isAnyWaiting && !mayNeedWorkers(stack)
    return kind === 'node-handle' ? !isAnyWaiting : kind !== 'worker' || !mayNeedWorkers(stack)
  }
  return loops
    .filter((stack) => !isWaiting(stack) && !stack.holders?.some(mayBringWork))
    .map((stack) => ({ ...stack, holders: (stack.holders ?? []).filter((one) => tells(stack, one)) }))
}

const isWaiting = ({ requests, holders = [] }: Stack): boolean =>
  requests !== undefined || holders.some(({ role, isLasting }) => role === 'timer' && !isLasting)

/** Such as a child process, a file watcher or the command's input. */
function mayBringWork({ kind, role, isMessagePort }: Holder): boolean {
  return (
    kind === 'node-handle' &&
    !isMessagePort &&
    (role === undefined || role === 'child' || role === 'input' || role === 'watcher')
  )
}
