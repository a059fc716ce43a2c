// Says what holds a command that does not end, while it still runs and without harm to it.
import type { ThreadStack } from '../../host/host.js'
import type { Inspector, ThreadWait } from '../../host/inspector.js'
import type { Waiting } from '../../model/events.js'
import { type Accepts, waitingOf } from '../../verdict/command-hangs.js'
import { classed } from '../../verdict/frames.js'
import { Observations } from '../../verdict/observations.js'
import type { ProcessFacts } from '../../verdict/process-facts.js'
import { noteLoops } from '../holders.js'
import { describeStacks } from '../stacks.js'
import { addNotes, openedIn } from './notes.js'

/** Notes what a command's processes and threads are doing. */
export function noteWaits(inspector: Inspector, seen: ProcessFacts, waits: ThreadWait[], folder: string): void {
  seen.waits = waits
  seen.processes = [...new Set(waits.map(({ pid }) => pid))].map((pid) => ({ pid, command: inspector.commandOf(pid) }))
  seen.opened = openedIn(folder)
  noteLoops(inspector, seen)
}

/** Whether it is a watch mode or a prompt, which is meant to wait. */
export function awaitsItsUser(inspector: Inspector, { waits, loops, processes }: ProcessFacts): boolean {
  return (
    waits.some(({ kind }) => kind === 'device') ||
    [...loops.values()].flat().some(({ type, endpoint }) => /^(tty|fs_)/.test(type) || endpoint?.role === 'input') ||
    processes.some(({ pid }) => inspector.watchesFiles(pid))
  )
}

interface Look {
  folder: string
  waits: ThreadWait[]
  accepts: Accepts
  snapshot: () => Promise<ThreadStack[]>
}

/** Null if there is nothing to say. */
export async function lookAtWait(
  inspector: Inspector,
  { folder, waits, accepts, snapshot }: Look,
): Promise<Waiting | null> {
  const seen = new Observations()
  noteWaits(inspector, seen, waits, folder)
  if (awaitsItsUser(inspector, seen)) {
    if (seen.requests.size === 0) return null
    accepts = 'pool'
  }
  addNotes(seen, folder)
  const scripts = waits.filter((wait) => seen.threads.some(({ tid }) => tid === wait.tid))
  // Taking stacks wakes every thread, so it is done only where an addon may be what waits.
  const mayBeInAddon = seen.requests.size > 0 || scripts.some(({ kind }) => kind !== 'events')
  const taken = mayBeInAddon ? await snapshot() : []
  const bare = scripts.map(({ pid, tid }) => ({ pid, tid, name: '', frames: [], js: null }) as unknown as ThreadStack)
  seen.stacks = taken.length > 0 ? taken : bare
  const stacks = (await describeStacks(seen, null)).map((stack) => classed(stack, [...seen.binaries]))
  return waitingOf(seen, stacks, accepts)
}
