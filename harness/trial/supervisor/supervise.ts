import { join } from 'node:path'
import pTimeout from 'p-timeout'
import { monotonicNow } from '../../cell/protocol.js'
import type { CellProcesses, Host, HostEvent, Launch } from '../../host/host.js'
import type { Sight } from '../../host/inspector.js'
import type { RuntimeAdapter } from '../../host/runtime/adapter.js'
import type { Limits } from '../../model/cell.js'
import { HarnessError, messageOf } from '../../model/errors.js'
import { Observations, type Stop } from '../../verdict/observations.js'
import { ChannelReader } from './channel-reader.js'
import { RunningClock } from './clock.js'
import { Watchdog } from './watchdog.js'

const TICK_MS = 100
/** A process can touch about 1 GB of new memory a second. */
const MEMORY_TICK_MS = 25
/** Between SIGTERM and SIGKILL. */
const GRACE_MS = 500
/** A process in an uninterruptible wait, such as on a dead network disk, outlives even SIGKILL. */
const KILL_PATIENCE_MS = 30_000
const EXPLAINED: Stop['reason'][] = ['timeout', 'idle', 'deadlock', 'lingered']

/** For a cell that ends before it can be looked at, the one before it answers. */
let lastSight: Sight | null = null

export interface Supervision {
  launch: Launch
  adapter: RuntimeAdapter
  folder: string
  token: string
  limits: Limits
  signal: AbortSignal | undefined
}

/** Runs one cell until none of its processes is left, and returns what was seen. */
export async function supervise(host: Host, supervision: Supervision): Promise<Observations> {
  const seen = new Observations(supervision.adapter)
  const channel = new ChannelReader(supervision.folder, supervision.token)
  // Once the supervisor has stopped a cell, what its processes do is the supervisor's doing.
  const readChannel = (): void => {
    if (seen.stop) return
    for (const message of channel.read()) seen.add(message)
    if (channel.damage) seen.stop = { reason: 'damaged', message: channel.damage }
  }
  let cell: CellProcesses | undefined
  try {
    seen.startedAt = monotonicNow()
    cell = host.start(supervision.launch, (event) => seen.stop || note(host, seen, event, supervision.limits))
    Object.assign(seen, await watch(host, cell, seen, readChannel, supervision))
    readChannel()
  } catch (error) {
    cell?.kill()
    seen.harnessErrors.push(messageOf(error))
  } finally {
    channel.close()
  }
  seen.endedAt = monotonicNow()
  const complaint = new RegExp(`^${supervision.token} (.*)$`, 'm').exec(seen.stderr)
  if (complaint) seen.harnessErrors.push(`The cell could not write its results: ${complaint[1]}`)
  return seen
}

function note(host: Host, seen: Observations, event: HostEvent, limits: Limits): void {
  if (event.event === 'exit') seen.exits.set(event.pid, { ...event, at: monotonicNow() })
  else if (event.event === 'crash') seen.crashes.push(event)
  else {
    seen.main.pid = event.pid
    seen.traced = event.traced
    seen.fixedAddresses = event.fixedAddresses
    seen.ownProcesses.add(event.pid)
    lookAtMain(host, seen, limits)
  }
}

function lookAtMain(host: Host, seen: Observations, limits: Limits): void {
  if (seen.main.pid === null || seen.exits.has(seen.main.pid)) return
  seen.sight = host.inspector.sightOf(seen.main.pid, limits.maxMemoryBytes !== null) ?? seen.sight ?? lastSight
  lastSight = seen.sight
}

async function watch(
  host: Host,
  cell: CellProcesses,
  seen: Observations,
  readChannel: () => void,
  { limits, folder, signal }: Supervision,
): CellProcesses['done'] {
  const tickMs = limits.maxMemoryBytes === null ? TICK_MS : MEMORY_TICK_MS
  const clock = new RunningClock(tickMs, seen.startedAt)
  const watchdog = new Watchdog(host.inspector, seen, limits, folder, clock)
  let over = false
  const ending = cell.done
    .catch(() => {})
    .then(() => {
      over = true
    })
  const pause = (milliseconds: number): Promise<unknown> => pTimeout(ending, { milliseconds, message: false })
  const tick = async (): Promise<number> => {
    await pause(tickMs)
    const now = monotonicNow()
    clock.tick(now)
    return now
  }
  const endsWithin = async (milliseconds: number): Promise<boolean> => {
    const start = monotonicNow()
    while (!over && clock.since(start) < milliseconds) await tick()
    return over
  }

  for (let ticks = 0; !seen.stop; ticks++) {
    const now = await tick()
    const pids = over ? [] : await cell.list()
    if (over) return cell.done
    // The first look may have come before the process had become Node, which can be harder to see.
    if (ticks === 0) lookAtMain(host, seen, limits)
    readChannel()
    if (signal?.aborted) seen.stop = { reason: 'aborted' }
    if (pids.length > 0) seen.stop ??= watchdog.check(pids, now)
    if (!seen.stop || !EXPLAINED.includes(seen.stop.reason)) continue
    seen.waits = watchdog.threads(pids)
    if (seen.traced) seen.stacks = await cell.snapshot([...seen.occupants.keys()], join(folder, 'stack'))
  }

  if (seen.stop.reason !== 'memory') {
    cell.terminate()
    await endsWithin(GRACE_MS)
  }
  cell.kill()
  if (await endsWithin(KILL_PATIENCE_MS)) return cell.done
  throw new HarnessError('A process of the cell outlived SIGKILL. Is a disk hanging?')
}
