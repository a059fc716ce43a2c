// Decides, a few times a second, whether a running cell must be stopped.
import { HEARTBEAT_MS } from '../../cell/context.js'
import { monotonicNow } from '../../cell/protocol.js'
import type { Inspector, ThreadWait } from '../../host/inspector.js'
import type { Limits } from '../../model/cell.js'
import { killerOf } from '../../model/ending.js'
import type { Observations } from '../../verdict/observations.js'
import type { ProcessFacts, Stop } from '../../verdict/process-facts.js'
import type { RunningClock } from './clock.js'

/** No thread may have run for this long before a cell is called deadlocked. */
const STILL_MS = 600
const PROBE_EVERY_MS = 200
/** How long a cell may sit idle after its calls. Time spent running, or waiting for a core, does not count. */
const LINGER_MS = 5000
/** The same, for processes that outlive the cell's main process. They may be on their way out. */
const LEAK_MS = 1000
/** Processes that outlive it and keep running are not waited for until the timeout. */
const BUSY_LEAK_MS = 10_000

/** The facts about a workload's calls that tell a hang from work. Without them, only the timeout ends a hang. */
export type CallProgress = Pick<
  Observations,
  'finished' | 'working' | 'leaving' | 'occupants' | 'ownProcesses' | 'channels'
>

export function createWatchdog(
  inspector: Inspector,
  seen: ProcessFacts,
  limits: Limits,
  folder: string,
  clock: RunningClock,
  calls?: CallProgress,
) {
  let lastProbe = monotonicNow()
  let still = { since: 0, fingerprint: '' }
  let idleAtEnd = { of: '', ms: 0 }

  /** `now` must be from before the channel was last read, so that a slow runner cannot make a cell look late. */
  function check(pids: number[], now: number): Stop | null {
    const { timeoutMs, idleTimeoutMs, maxMemoryBytes } = limits
    const bytes = maxMemoryBytes === null ? null : inspector.memoryOver(maxMemoryBytes, pids)
    if (bytes !== null) return { reason: 'memory', bytes }

    const late = clock.since(seen.startedAt) >= timeoutMs
    const { mainExit } = seen
    if (mainExit) {
      if (calls?.finished === false || killerOf(mainExit) !== null) return { reason: 'orphaned' }
      const patienceOver = waitedAtEnd('leak', pids, now) >= LEAK_MS || clock.since(mainExit.at) >= BUSY_LEAK_MS
      if (!late && !patienceOver) return null
      return { reason: 'leaked', commands: pids.map((pid) => inspector.commandOf(pid)) }
    }
    if (late) return { reason: 'timeout' }
    if (!calls) return null

    const working = calls.working()
    const idle = working.find(
      (one) =>
        idleTimeoutMs !== null &&
        one.state === 'calling' &&
        one.pauses === 0 &&
        !one.interrupted &&
        clock.since(one.at.active) > idleTimeoutMs + HEARTBEAT_MS,
    )
    if (idle) return { reason: 'idle', who: idle.who }
    if (now - lastProbe < PROBE_EVERY_MS) return null
    const leaving = working.length === 0 ? calls.leaving().map(({ who }) => String(who)) : []
    if (waitedAtEnd(leaving.join(), pids, now) >= LINGER_MS) return { reason: 'lingered' }
    return seen.adapter.isNode && isDeadlocked(pids) ? { reason: 'deadlock' } : null
  }

  function threadsOf(pids: number[]): ThreadWait[] {
    return inspector.threadsOf({ pids, channels: calls?.channels ?? new Set(), folder: folder })
  }

  /** How long the cell has been idle while waiting for the same thing to end. */
  function waitedAtEnd(of: string, pids: number[], now: number): number {
    const elapsed = Math.min(now - lastProbe, 2 * PROBE_EVERY_MS)
    lastProbe = now
    if (of === '' || of !== idleAtEnd.of) idleAtEnd = { of, ms: 0 }
    else if (!inspector.anyRunning(pids)) idleAtEnd.ms += elapsed
    return idleAtEnd.ms
  }

  /**
   * Threads are read one by one, so one look proves nothing. Two looks with the same context-switch counts prove that
   * no thread ran between them. A process of the workload's own might do anything, so it rules a deadlock out.
   */
  function isDeadlocked(pids: number[]): boolean {
    const before = monotonicNow()
    const possible = pids.every((pid) => calls?.ownProcesses.has(pid)) && !inspector.anyRunning(pids)
    const threads = possible ? threadsOf(pids) : []
    const fingerprint =
      threads.every((thread) => thread.stuck) && !threads.some(inspector.listensForSignals)
        ? threads.map((thread) => `${thread.tid}:${thread.switches}`).join()
        : ''
    if (fingerprint !== still.fingerprint) still = { since: monotonicNow(), fingerprint }
    return fingerprint !== '' && before - still.since >= STILL_MS
  }

  return { check, threadsOf }
}
