// What to say of a command that did not end: which thread is stuck where, or what holds a process open.
import { basename } from 'node:path'
import type { ThreadStack } from '../host/host.js'
import type { Limits } from '../model/cell.js'
import type { Fault } from '../model/trial.js'
import { addonCalledIn } from './command-deadlock.js'
import { cellFault, formatMs } from './fault.js'
import type { ProcessFacts } from './process-facts.js'
import { refusalBehindHang } from './processes.js'

const MAX_COMMAND = 60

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
    return cellFault('timed-out', state ? `${what}: ${state.text}` : what, place)
  }
  if (blocked) return cellFault('deadlocked', `Stuck: ${blocked.text}, and nothing is left to wake it`, place)
  const message = `Nothing is left to run, yet ${nameOf(facts, pid)} does not exit. It is held open by a worker, a child process or a handle of an addon`
  return cellFault('lingered', message, { ...place, phase: 'exit' })
}

/** Why a trial that the user interrupted has no verdict. After a long silence it says what the command waited for. */
export function interruptedMessage(facts: ProcessFacts): string {
  const state = facts.interrupt?.quietMs ? (blockedThread(facts) ?? idleProcess(facts)) : null
  return `${interruption(facts)}${state ? `: ${state.text}` : ''}`
}

/** For a command in which nothing moves, though nothing is proven stuck in an addon. */
export const waitingState = (facts: ProcessFacts): string | null => idleProcess(facts)?.text ?? null

function interruption({ interrupt }: ProcessFacts): string {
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
}

/** The thread likeliest to hold things up: one in an addon, or else one that runs JavaScript and is not idle. */
function blockedThread(facts: ProcessFacts): State | null {
  const candidates = facts.waits
    .filter(({ tid }) => facts.stuck?.includes(tid) ?? true)
    .map((wait) => {
      const stack = facts.stacks.find(({ tid }) => tid === wait.tid)
      const threadId = facts.threads.findLast(({ tid }) => tid === wait.tid)?.threadId
      return { ...wait, addon: stack ? addonCalledIn(stack) : null, threadId, name: stack?.name }
    })
  // A main thread is often only waiting for the worker or the child that is really stuck, and those start later.
  const js = candidates.filter(({ threadId }) => threadId !== undefined)
  const found =
    js.findLast(({ addon }) => addon) ??
    candidates.findLast(({ addon }) => addon) ??
    js.findLast(({ kind }) => kind === 'lock' || kind === 'running') ??
    candidates.findLast(({ pid, tid, kind }) => facts.stuck !== null && tid === pid && kind === 'lock')
  if (!found) return null
  const { pid, tid, threadId, name, description, addon } = found
  const thread =
    tid === pid ? 'the main thread' : threadId === undefined ? `the thread "${name}"` : `worker ${threadId}`
  return {
    pid,
    isInAddon: addon !== null,
    text: `${thread} of ${nameOf(facts, pid)} was ${description}${addon ? ` in ${basename(addon)}` : ''}`,
  }
}

/** The newest process that waits for something outside the command, or else for a timer, or else the newest of all. */
function idleProcess(facts: ProcessFacts): State | null {
  const processes = facts.processes.toSorted((a, b) => a.pid - b.pid)
  const found =
    processes.findLast(({ holders }) => holders.some(({ isTimer }) => !isTimer)) ??
    processes.findLast(({ holders }) => holders.length > 0) ??
    processes.at(-1)
  const wait = facts.waits.find(({ tid }) => tid === found?.pid)
  if (!found || !wait) return null
  const state =
    found.holders.length > 0
      ? `idle, and held open by ${found.holders.map(({ text }) => text).join(' or ')}`
      : wait.description
  return { pid: found.pid, text: `${nameOf(facts, found.pid)} was ${state}` }
}

/** Such as `` `node server.js` (pid 7) ``: its command line up to the first flag, with paths cut to their last part. */
function nameOf({ processes }: ProcessFacts, pid: number | null): string {
  const command = processes.find((one) => one.pid === pid)?.command.replace(/ -.*|(?<=^| )\/\S*\//gs, '')
  return command ? `\`${command.slice(0, MAX_COMMAND)}\` (pid ${pid})` : 'the command'
}
