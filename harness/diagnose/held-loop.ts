// Finds the event loop that kept a trial from ending.
import { isEventLoopThread } from '../host/runtime/node-symbols.js'
import type { Holder, Stack } from '../model/trial.js'
import { framesOf, isHang, type Symptoms } from './evidence.js'

export interface HeldLoop {
  thread: string
  /** The most telling first. */
  holders: Holder[]
  /** False if the thread may have been waiting for work that was still to come. */
  isCertain: boolean
}

/** A worker comes late, since it may only be waiting for what holds its own loop. */
const KINDS: Holder['kind'][] = ['thread-safe-function', 'native-handle', 'worker', 'node-handle']
const rank = ({ kind }: Holder): number => KINDS.indexOf(kind)

export function heldLoop(trial: Symptoms): HeldLoop | null {
  if (!isHang(trial)) return null
  const [first] = (trial.scene ? idleInCommand(trial) : lingering(trial))
    .map(({ thread, holders = [] }) => ({ thread, holders: holders.toSorted((a, b) => rank(a) - rank(b)) }))
    .filter(({ holders }) => holders.length > 0)
    .sort((a, b) => rank(a.holders[0] as Holder) - rank(b.holders[0] as Holder))
  return first ? { ...first, isCertain: trial.outcome !== 'timed-out' } : null
}

function lingering({ outcome, faults, stacks }: Symptoms): Stack[] {
  if (outcome !== 'lingered') return []
  const threads = faults
    .filter((fault) => fault.outcome === 'lingered')
    .map(({ worker, inBaseline }) =>
      inBaseline ? 'main of the serial baseline' : worker === null ? 'main' : `worker ${worker}`,
    )
  return stacks.filter(({ thread }) => threads.includes(thread))
}

/** A command does not say when its work is done, so this leaves out each loop that may still be waiting for some. */
function idleInCommand({ stacks, scene }: Symptoms): Stack[] {
  // V8 has an event loop of its own, for delayed tasks, and that one keeps nothing alive.
  const loops = stacks.filter((stack) => /^(main|worker \d+)$/.test(stack.thread) || isEventLoopThread(framesOf(stack)))
  if (loops.some(({ activity }) => activity !== 'events')) return []
  // A worker that is being stopped runs its loop until its pending work ends. It is stuck, and not held open.
  if (loops.some((stack) => framesOf(stack).some((frame) => frame.function?.includes('RunCleanup')))) return []
  const has = ({ holders = [] }: Stack, ...kinds: Holder['kind'][]) => holders.some(({ kind }) => kinds.includes(kind))
  const expectsEvents = ({ holders = [] }: Stack): boolean =>
    holders.some(({ kind, name }) => kind === 'node-handle' && name !== 'message port')
  // A test runner waits for the worker that runs its test, and a program for a worker that has a timer or a socket.
  const mayNeedWorkers = ({ pid }: Stack): boolean =>
    scene?.test?.inThread === true || loops.some((other) => other.pid === pid && expectsEvents(other))
  return loops.filter(
    (stack) =>
      !expectsEvents(stack) &&
      (has(stack, 'thread-safe-function', 'native-handle') || (has(stack, 'worker') && !mayNeedWorkers(stack))),
  )
}
