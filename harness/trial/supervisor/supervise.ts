// The one supervisor. It watches a trial's processes from outside, and stops them if the watchdog says so.
import { join } from 'node:path'
import { monotonicNow } from '../../cell/protocol.js'
import type { CellProcesses, Host, HostEvent, Launch } from '../../host/host.js'
import type { Sight } from '../../host/inspector.js'
import type { Limits } from '../../model/cell.js'
import { HarnessError, messageOf } from '../../model/errors.js'
import type { ProcessFacts, Stop } from '../../verdict/process-facts.js'
import { readAsyncCalls, withRecording } from '../async-calls.js'
import { noteLoops } from '../holders.js'
import { RunningClock } from './clock.js'
import { trackMemory } from './memory.js'
import { type CallProgress, createWatchdog } from './watchdog.js'

const TICK_MS = 100
/** A process can touch about 1 GB of new memory a second. */
const MEMORY_TICK_MS = 25
/** Each look takes the processor from a busy command. This pace still sees its memory grow, if it has much to fill. */
const CALM = { tickMs: 500, freeBytes: 4 * 2 ** 30 }
const STILL_MS = 1000
/** Between SIGTERM and SIGKILL. */
const GRACE_MS = 500
/** A process in an uninterruptible wait, such as on a dead network disk, outlives even SIGKILL. */
const KILL_PATIENCE_MS = 30_000
/** Before these stops, the threads' states and stacks are taken. */
const HANGS: Stop['reason'][] = ['timeout', 'idle', 'deadlock', 'lingered', 'interrupted']

/** Stands in for the sight of a trial that ends before it can be looked at. */
let lastSight: Sight | null = null

export interface Supervision {
  launch: Launch
  folder: string
  limits: Limits
  signal: AbortSignal | undefined
  command?: CommandWatcher
}

/** Watches a command in the ways that do not apply to a workload. */
export interface CommandWatcher {
  note(event: HostEvent): void
  check(cell: CellProcesses, pids: number[], now: number): Promise<Stop | null>
  /** Whether it is hard at work, with no signal on its way. If so, `wake` is called when one comes. */
  isBusy(wake: () => void): boolean
  /** Notes what its processes and threads are doing, when it hangs. */
  describe(pids: number[]): void
  /** The threads whose JavaScript stacks are wanted then. */
  jsThreads(): number[]
}

/** What a workload tells of itself while it runs. A command tells nothing. */
export interface CallReports {
  progress: CallProgress
  /** Brings `progress` up to date. */
  update(): void
}

/** Runs a launch until none of its processes is left, and notes in `seen` what they did. */
export async function supervise(
  host: Host,
  supervision: Supervision,
  seen: ProcessFacts,
  calls?: CallReports,
): Promise<void> {
  const { launch, folder, limits } = supervision
  let cell: CellProcesses | undefined
  try {
    seen.startedAt = monotonicNow()
    // Once the supervisor has stopped a trial, what its processes do is the supervisor's doing.
    cell = host.start(
      withRecording(launch, folder, limits),
      (event) => seen.stop || note(host, seen, event, supervision),
    )
    Object.assign(seen, await watch(host, cell, seen, calls, supervision))
    if (!seen.stop) calls?.update()
    for (const pid of new Set([...seen.crashes, ...seen.stacks].map((thread) => thread.pid)))
      seen.asyncCalls.set(pid, readAsyncCalls(folder, pid))
  } catch (error) {
    cell?.kill()
    seen.harnessErrors.push(messageOf(error))
  }
  seen.endedAt = monotonicNow()
}

function note(host: Host, seen: ProcessFacts, event: HostEvent, { limits, command }: Supervision): void {
  command?.note(event)
  if (event.event === 'exit') seen.noteExit(event, monotonicNow())
  else if (event.event === 'quit') seen.quits.set(event.pid, event.thread)
  else if (event.event === 'crash') seen.crashes.push(event)
  else if (event.event === 'addons') seen.addonUsers.push(event)
  else if (event.event === 'untraced') seen.untraced.push(event)
  else if (event.event === 'started') {
    seen.noteStart(event.pid)
    seen.traced = event.traced
    seen.fixedAddresses = event.fixedAddresses
    lookAtMain(host, seen, limits)
  }
}

function lookAtMain(host: Host, seen: ProcessFacts, limits: Limits): void {
  if (seen.mainPid === null || seen.mainExit) return
  seen.sight = host.inspector.sightOf(seen.mainPid, limits.maxMemoryBytes !== null) ?? seen.sight ?? lastSight
  lastSight = seen.sight
}

async function watch(
  host: Host,
  cell: CellProcesses,
  seen: ProcessFacts,
  calls: CallReports | undefined,
  { launch, limits, folder, signal, command }: Supervision,
): CellProcesses['done'] {
  const tickMs = limits.maxMemoryBytes === null ? TICK_MS : MEMORY_TICK_MS
  const clock = new RunningClock(seen.startedAt)
  const watchdog = createWatchdog(host.inspector, seen, limits, folder, clock, calls?.progress)
  const measure = trackMemory(host.inspector, seen)
  let over = false
  let wake = (): void => {}
  cell.done
    .catch(() => {})
    .then(() => {
      over = true
      wake()
    })
  // A race with `cell.done` would be kept until the trial ends, and a command may run for days.
  const pause = (milliseconds: number): Promise<void> =>
    new Promise((resolve) => {
      if (over) return resolve()
      const timer = setTimeout(resolve, milliseconds)
      wake = () => {
        clearTimeout(timer)
        resolve()
      }
    })
  const isCalm = (): boolean =>
    limits.maxMemoryBytes === null &&
    !seen.mainExit &&
    clock.since(seen.startedAt) + CALM.tickMs < limits.timeoutMs &&
    command?.isBusy(() => wake()) === true &&
    process.availableMemory() >= CALM.freeBytes
  const tick = async (plannedMs = tickMs): Promise<number> => {
    await pause(plannedMs)
    const now = monotonicNow()
    clock.tick(now, plannedMs)
    return now
  }
  const endsWithin = async (milliseconds: number): Promise<boolean> => {
    const start = monotonicNow()
    while (!over && clock.since(start) < milliseconds) await tick()
    return over
  }

  for (let ticks = 0; !seen.stop; ticks++) {
    const now = await tick(isCalm() ? CALM.tickMs : tickMs)
    const pids = over ? [] : await cell.list()
    if (over) return cell.done
    // The first look may have come before the process had become Node, which can be harder to see.
    if (ticks === 0) lookAtMain(host, seen, limits)
    calls?.update()
    if (signal?.aborted) seen.stop = { reason: 'aborted' }
    if (pids.length > 0) seen.stop ??= watchdog.check(pids, now)
    if (command || limits.maxMemoryBytes !== null) measure(pids)
    if (pids.length > 0 && command) seen.stop ??= await command.check(cell, pids, now)
    if (!seen.stop || !HANGS.includes(seen.stop.reason)) continue
    if (command) {
      // An idle command runs for a moment whenever a timer fires, and its event loop cannot be read then.
      const mayWait = seen.stop.reason === 'timeout'
      for (let tries = 0; mayWait && tries < 5 && host.inspector.anyRunning(pids); tries++) await pause(TICK_MS)
      command.describe(pids)
    } else {
      seen.waits = watchdog.threadsOf(pids)
      noteLoops(host.inspector, seen)
    }
    // Work that waits for Node's pool is stuck only if the pool's threads stand still.
    if (seen.requests.size > 0) {
      if (seen.stop.reason !== 'deadlock') await pause(STILL_MS)
      const later = new Map(watchdog.threadsOf(pids).map(({ tid, switches }) => [tid, switches]))
      for (const wait of seen.waits)
        wait.isStill =
          wait.kind !== 'running' && (seen.stop.reason === 'deadlock' || later.get(wait.tid) === wait.switches)
    }
    const jsThreads = [...(calls?.progress.occupants.keys() ?? command?.jsThreads() ?? [])]
    if (seen.traced) seen.stacks = await cell.snapshot(idleLast(jsThreads, seen), join(folder, 'stack'))
  }

  // Without us, what a command leaves behind would run on.
  if (launch.attached && (seen.stop.reason === 'leaked' || seen.stop.reason === 'orphaned')) {
    cell.release()
    return cell.done
  }
  if (seen.stop.reason !== 'memory') {
    cell.terminate()
    await endsWithin(GRACE_MS)
  }
  cell.kill()
  if (await endsWithin(KILL_PATIENCE_MS)) return cell.done
  throw new HarnessError('A process of the cell outlived SIGKILL. Is a disk hanging?')
}

/** Asking an idle thread for its JavaScript stack can fail, after which Node gives none for any thread of that process. */
function idleLast(threads: number[], { waits }: ProcessFacts): number[] {
  const isIdle = (tid: number): number => Number(waits.some((wait) => wait.tid === tid && wait.kind === 'events'))
  return threads.toSorted((a, b) => isIdle(a) - isIdle(b))
}
