// Decides, a few times a second, whether a running cell must be stopped.
import { HEARTBEAT_MS } from '../../cell/context.js'
import { monotonicNow } from '../../cell/protocol.js'
import { killerOf } from '../../host/ending.js'
import type { Inspector, ThreadWait } from '../../host/inspector.js'
import type { Limits } from '../../model/cell.js'
import type { Observations, Stop } from '../../verdict/observations.js'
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

export class Watchdog {
  readonly #inspector: Inspector
  readonly #seen: Observations
  readonly #limits: Limits
  readonly #folder: string
  readonly #clock: RunningClock
  #lastProbe = monotonicNow()
  #still = { since: 0, fingerprint: '' }
  #idleAtEnd = { of: '', ms: 0 }

  constructor(inspector: Inspector, seen: Observations, limits: Limits, folder: string, clock: RunningClock) {
    this.#inspector = inspector
    this.#seen = seen
    this.#limits = limits
    this.#folder = folder
    this.#clock = clock
  }

  /** `now` must be from before the channel was last read, so that a slow runner cannot make a cell look late. */
  check(pids: number[], now: number): Stop | null {
    const seen = this.#seen
    const { timeoutMs, idleTimeoutMs, maxMemoryBytes } = this.#limits
    const bytes = maxMemoryBytes === null ? null : this.#inspector.memoryOver(maxMemoryBytes, pids)
    if (bytes !== null) return { reason: 'memory', bytes }

    const late = this.#clock.since(seen.startedAt) >= timeoutMs
    const mainExit = seen.exits.get(seen.main.pid ?? 0)
    if (mainExit) {
      if (!seen.finished || killerOf(mainExit) !== null) return { reason: 'orphaned' }
      const patienceOver =
        this.#waitedAtEnd('leak', pids, now) >= LEAK_MS || this.#clock.since(mainExit.at) >= BUSY_LEAK_MS
      if (!late && !patienceOver) return null
      return { reason: 'leaked', commands: pids.map((pid) => this.#inspector.commandOf(pid)) }
    }
    if (late) return { reason: 'timeout' }

    const working = seen.working()
    const idle = working.find(
      (one) =>
        idleTimeoutMs !== null &&
        one.state === 'calling' &&
        one.pauses === 0 &&
        !one.interrupted &&
        this.#clock.since(one.at.active) > idleTimeoutMs + HEARTBEAT_MS,
    )
    if (idle) return { reason: 'idle', who: idle.who }
    if (now - this.#lastProbe < PROBE_EVERY_MS) return null
    const leaving =
      working.length === 0
        ? seen
            .leaving()
            .map((one) => `${one.who}`)
            .join()
        : ''
    if (this.#waitedAtEnd(leaving, pids, now) >= LINGER_MS) return { reason: 'lingered' }
    return this.#isDeadlocked(pids) ? { reason: 'deadlock' } : null
  }

  threads(pids: number[]): ThreadWait[] {
    return this.#inspector.threadsOf({ pids, channels: this.#seen.channels, folder: this.#folder })
  }

  /** How long the cell has been idle while waiting for the same thing to end. */
  #waitedAtEnd(of: string, pids: number[], now: number): number {
    const elapsed = Math.min(now - this.#lastProbe, 2 * PROBE_EVERY_MS)
    this.#lastProbe = now
    if (of === '' || of !== this.#idleAtEnd.of) this.#idleAtEnd = { of, ms: 0 }
    else if (!this.#inspector.anyRunning(pids)) this.#idleAtEnd.ms += elapsed
    return this.#idleAtEnd.ms
  }

  /**
   * Threads are read one by one, so one look proves nothing. Two looks with the same context-switch counts prove that
   * no thread ran between them. A process of the workload's own might do anything, so it rules a deadlock out.
   */
  #isDeadlocked(pids: number[]): boolean {
    const before = monotonicNow()
    const possible = pids.every((pid) => this.#seen.ownProcesses.has(pid)) && !this.#inspector.anyRunning(pids)
    const threads = possible ? this.threads(pids) : []
    const fingerprint = threads.every((thread) => thread.stuck)
      ? threads.map((thread) => `${thread.tid}:${thread.switches}`).join()
      : ''
    if (fingerprint !== this.#still.fingerprint) this.#still = { since: monotonicNow(), fingerprint }
    return fingerprint !== '' && before - this.#still.since >= STILL_MS
  }
}
