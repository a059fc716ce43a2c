// What to say of a command that did not end: which thread is stuck where, or what holds a process open.
import { basename, relative } from 'node:path'
import type { ThreadStack } from '../host/host.js'
import { isPoolThread } from '../host/runtime/node-symbols.js'
import { ownLineIn } from '../installed/makers.js'
import type { Limits } from '../model/cell.js'
import type { Waiting } from '../model/events.js'
import type { Holder, Stack } from '../model/stack.js'
import type { Fault } from '../model/trial.js'
import { addonCalledIn } from './command-deadlock.js'
import { cellFault, formatMs } from './fault.js'
import { idleInCommand, LASTING_MS, mostTelling } from './held-loop.js'
import { holdersText } from './holder-text.js'
import type { ProcessFacts } from './process-facts.js'
import { refusalBehindHang } from './processes.js'
import { starvedPool, starvedPoolText } from './starved-pool.js'

const MAX_COMMAND = 60
const IDLE_MS = 2000

export function hangFault({ timeoutMs }: Limits, facts: ProcessFacts): Fault | null {
  const reason = facts.stop?.reason
  if (reason !== 'timeout' && reason !== 'deadlock' && reason !== 'interrupted') return null
  const refusal = refusalBehindHang(facts)
  if (refusal) return refusal
  const blocked = blockedThread(facts)
  const state = blocked ?? idleProcess(facts)
  const pid = state?.pid ?? facts.mainPid
  const place = { pid, inMain: pid === facts.mainPid }
  if (reason !== 'deadlock') {
    const what = reason === 'timeout' ? `Killed at the timeout of ${formatMs(timeoutMs)}` : interruption(facts)
    return cellFault('timed-out', state ? `${what}: ${state.text}` : what, {
      ...place,
      ...(facts.idleMs >= IDLE_MS && { wasIdle: true }),
    })
  }
  if (blocked) return cellFault('deadlocked', `Stuck: ${blocked.text}, and nothing is left to wake it`, place)
  const message = `Nothing is left to run, yet ${nameOf(facts, pid)} does not exit. It is held open by a worker, a child process or a handle of an addon`
  return cellFault('lingered', message, { ...place, phase: 'exit' })
}

/** Why a trial that the user interrupted has no verdict. After a long silence it says what the command waited for. */
export function interruptedMessage(facts: ProcessFacts): string {
  const { quietMs, state: seen } = facts.interrupt ?? {}
  const state = seen ?? (quietMs ? (blockedThread(facts) ?? idleProcess(facts))?.text : null)
  return `${interruption(facts)}${state ? `: ${state}` : ''}`
}

/** For a command in which nothing moves, though nothing is proven stuck in an addon. */
export const waitingState = (facts: ProcessFacts): string | null => idleProcess(facts)?.text ?? null

/** What is worth saying: only a starved pool, also a holder that will not end by itself, or any holder. */
export type Accepts = 'pool' | 'clear' | 'any'

/** What holds a command that still runs. */
export function waitingOf(facts: ProcessFacts, stacks: Stack[], accepts: Accepts): Waiting | null {
  const pool = starvedPool(stacks)
  if (pool) {
    const cure = pool.enough ? `. Try UV_THREADPOOL_SIZE=${pool.enough}` : ''
    return { reason: 'pool', state: `${starvedPoolText(pool)}, in ${nameOf(facts, pool.threads[0].pid)}${cure}` }
  }
  if (accepts === 'pool') return null
  const blocked = blockedThread(facts)
  const reason = facts.waits.every(({ stuck }) => stuck) ? 'signal' : 'held'
  if (blocked?.isInAddon) return { reason, state: blocked.text }
  const testsInThreads = facts.threads.some(({ test, threadId }) => test !== null && threadId > 0)
  const loop = mostTelling(idleInCommand(stacks, testsInThreads))
  if (loop) {
    // That is how a program waits for a signal without a timer.
    const isParked = loop.holders.every(({ isMessagePort }) => isMessagePort)
    return { reason: isParked ? reason : 'held', state: heldText(facts, loop.pid, loop.holders, loop.worker) }
  }
  // A timer that is known to be due soon will move things on.
  const isDue = facts.opened.some(
    ({ tid, endsInMs }) => endsInMs > 0 && endsInMs <= LASTING_MS && facts.loops.has(tid ?? 0),
  )
  const idle = accepts === 'any' && !isDue ? idleProcess(facts) : null
  return idle?.isHeld ? { reason: 'held', state: idle.text } : null
}

function heldText(facts: ProcessFacts, pid: number, holders: Holder[], worker?: number | null): string {
  const own = holders.map(({ callers }) => ownLineIn(callers)).find((line) => line !== null)
  const isSaid = holders.some(({ file }) => file === own?.file)
  const from = own && !isSaid ? `, from ${relative('.', own.file)}:${own.line}` : ''
  const subject = `${worker ? `worker ${worker} of ` : ''}${nameOf(facts, pid)}`
  return `${subject} was idle, and held open by ${holdersText(holders, 'a')}${from}`
}

function interruption({ interrupt, idleMs }: ProcessFacts): string {
  if (interrupt === null) return `Killed after ${Math.round(idleMs / 1000)} s without progress`
  const quiet = interrupt?.quietMs ? ` after ${Math.round(interrupt.quietMs / 1000)} s without progress` : ''
  return `Interrupted by ${interrupt?.signal}${quiet}`
}

/** The stacks that bear on a hang. Idle threads elsewhere, such as the pool of the runner's own bundler, would mislead. */
export function stacksOfHang(facts: ProcessFacts): ThreadStack[] {
  const { stacks, stuck, stop } = facts
  const blocked = blockedThread(facts)
  return stacks
    .filter(({ pid }) => !blocked?.isInAddon || pid === blocked.pid)
    .filter(({ tid }) => stop?.reason !== 'deadlock' || (stuck?.includes(tid) ?? true))
}

interface State {
  pid: number
  text: string
  isInAddon?: boolean
  isHeld?: boolean
}

/** The thread likeliest to hold things up: one in an addon, or else one that runs JavaScript and is not idle. */
function blockedThread(facts: ProcessFacts): State | null {
  const candidates = facts.waits
    .filter(({ tid }) => facts.stuck?.includes(tid) ?? true)
    .map((wait) => {
      const stack = facts.stacks.find(({ tid }) => tid === wait.tid)
      const threadId = facts.threads.findLast(({ tid }) => tid === wait.tid)?.threadId
      return {
        ...wait,
        addon: stack ? addonCalledIn(stack) : null,
        threadId,
        name: stack?.name,
        isInPool: isPoolThread(stack?.frames ?? []),
      }
    })
  // A main thread is often only waiting for the worker or the child that is really stuck, and those start later.
  const js = candidates.filter(({ threadId }) => threadId !== undefined)
  const found =
    js.findLast(({ addon }) => addon) ??
    candidates.findLast(({ addon }) => addon) ??
    js.findLast(({ kind }) => kind === 'lock' || kind === 'running') ??
    candidates.findLast(({ pid, tid, kind }) => facts.stuck !== null && tid === pid && kind === 'lock')
  if (!found) return null
  const { pid, tid, threadId, name, description, addon, isInPool } = found
  const thread =
    tid === pid
      ? 'the main thread'
      : isInPool
        ? 'a pool thread'
        : threadId === undefined
          ? `the thread "${name}"`
          : `worker ${threadId}`
  return {
    pid,
    isInAddon: addon !== null,
    text: `${thread} of ${nameOf(facts, pid)} was ${description}${addon ? ` in ${basename(addon)}` : ''}`,
  }
}

/** The newest process that waits for something outside the command, or else for a timer, or else the newest of all. */
function idleProcess(facts: ProcessFacts): State | null {
  // Children, and the pipes to them, are left out: it is they that have to end first.
  const tells = ({ role, file }: Holder): boolean => role !== 'child' && (role !== undefined || file !== null)
  const processes = facts.processes
    .map(({ pid }) => ({ pid, holders: facts.holders?.get(pid)?.filter(tells) ?? [] }))
    .sort((a, b) => a.pid - b.pid)
  const found =
    processes.findLast(({ holders }) => holders.some(({ role }) => role !== 'timer')) ??
    processes.findLast(({ holders }) => holders.length > 0) ??
    processes.at(-1)
  const wait = facts.waits.find(({ tid }) => tid === found?.pid)
  if (!found || !wait) return null
  const { pid, holders } = found
  const isHeld = holders.length > 0
  return { pid, isHeld, text: isHeld ? heldText(facts, pid, holders) : `${nameOf(facts, pid)} was ${wait.description}` }
}

/** Such as `` `node server.js` (pid 7) ``: its command line up to the first flag, with paths cut to their last part. */
function nameOf({ processes }: ProcessFacts, pid: number | null): string {
  const command = processes.find((one) => one.pid === pid)?.command.replace(/ -.*|(?<=^| )\/\S*\//gs, '')
  return command ? `\`${command.slice(0, MAX_COMMAND)}\` (pid ${pid})` : 'the command'
}
