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

export class Watchdog {
  readonly #inspector: Inspector
  readonly #seen: ProcessFacts
  readonly #calls: CallProgress | undefined
  readonly #limits: Limits
  readonly #folder: string
  readonly #clock: RunningClock
  #lastProbe = monotonicNow()
  #still = { since: 0, fingerprint: '' }
  #idleAtEnd = { of: '', ms: 0 }

  constructor(
    inspector: Inspector,
    seen: ProcessFacts,
    limits: Limits,
    folder: string,
    clock: RunningClock,
    calls?: CallProgress,
  ) {
    this.#inspector = inspector
    this.#seen = seen
    this.#calls = calls
    this.#limits = limits
    this.#folder = folder
    this.#clock = clock
  }

  /** `now` must be from before the channel was last read, so that a slow runner cannot make a cell look late. */
  check(pids: number[], now: number): Stop | null {
    const seen = this.#seen
    const calls = this.#calls
    const { timeoutMs, idleTimeoutMs, maxMemoryBytes } = this.#limits
    const bytes = maxMemoryBytes === null ? null : this.#inspector.memoryOver(maxMemoryBytes, pids)
    if (bytes !== null) return { reason: 'memory', bytes }

    const late = this.#clock.since(seen.startedAt) >= timeoutMs
    const { mainExit } = seen
    if (mainExit) {
      if (calls?.finished === false || killerOf(mainExit) !== null) return { reason: 'orphaned' }
      const patienceOver =
        this.#waitedAtEnd('leak', pids, now) >= LEAK_MS || this.#clock.since(mainExit.at) >= BUSY_LEAK_MS
      if (!late && !patienceOver) return null
      return { reason: 'leaked', commands: pids.map((pid) => this.#inspector.commandOf(pid)) }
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
        this.#clock.since(one.at.active) > idleTimeoutMs + HEARTBEAT_MS,
    )
    if (idle) return { reason: 'idle', who: idle.who }
    if (now - this.#lastProbe < PROBE_EVERY_MS) return null
    const leaving =
      working.length === 0
        ? calls
            .leaving()
            .map((one) => `${one.who}`)
            .join()
        : ''
    if (this.#waitedAtEnd(leaving, pids, now) >= LINGER_MS) return { reason: 'lingered' }
    return seen.adapter.isNode && this.#isDeadlocked(pids) ? { reason: 'deadlock' } : null
  }

  threads(pids: number[]): ThreadWait[] {
    return this.#inspector.threadsOf({ pids, channels: this.#calls?.channels ?? new Set(), folder: this.#folder })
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
    const possible = pids.every((pid) => this.#calls?.ownProcesses.has(pid)) && !this.#inspector.anyRunning(pids)
    const threads = possible ? this.threads(pids) : []
    const fingerprint = threads.every((thread) => thread.stuck)
      ? threads.map((thread) => `${thread.tid}:${thread.switches}`).join()
      : ''
    if (fingerprint !== this.#still.fingerprint) this.#still = { since: monotonicNow(), fingerprint }
    return fingerprint !== '' && before - this.#still.since >= STILL_MS
  }
}
