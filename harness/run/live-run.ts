import { messageOf } from '../model/errors.js'
import type { RunEvent, RunListener } from '../model/events.js'
import { type Notice, noticeText } from '../model/notices.js'
import type { TrialResult } from '../model/trial.js'
import type { RecordLine } from '../record/layout.js'
import { checksumOf } from '../record/provenance.js'
import type { RunState } from '../record/run-state.js'
import { createMask, type Mask } from '../record/secrets/mask.js'
import type { RecordWriter } from '../record/write.js'
import { loadedIn } from '../verdict/facts.js'
import type { ExecutorEvent } from './executors/executor.js'
import type { RunOptions } from './options.js'
import type { QueueStatus } from './scheduler/status.js'

/** Passes each event of a live run to its state, the record and the listeners, and decides when to wind down. */
export class LiveRun {
  /** What went wrong with the harness itself, outside any trial. */
  readonly failures: string[] = []
  readonly windDown = new AbortController()
  readonly mask: Mask
  readonly #state: RunState
  /** Why an optional record was given up. */
  unrecorded: string | null = null
  readonly #writer: RecordWriter | null
  readonly #recordIsOptional: boolean
  readonly #listeners: Set<RunListener>
  readonly #maxFailures: number
  readonly #origin: number
  /** For each cell, when each of its running trials started. */
  readonly #running = new Map<string, Map<number, number>>()
  readonly #binaries: Set<string>

  constructor(state: RunState, writer: RecordWriter | null, options: RunOptions) {
    this.mask = createMask(state.header)
    this.#state = state
    this.#writer = writer
    this.#recordIsOptional = options.recordIsOptional ?? false
    this.#listeners = new Set(options.listeners)
    // Failures from before a resumption have had their stop.
    this.#maxFailures = (options.maxFailures || Number.POSITIVE_INFINITY) + state.failing.size
    this.#origin = performance.now() - state.elapsedMs
    this.#binaries = new Set(Object.keys(state.provenance.checksums))
  }

  get elapsedMs(): number {
    return Math.round(performance.now() - this.#origin)
  }

  emit(reported: ExecutorEvent): void {
    const event = reported.type === 'cell-end' ? { ...reported, result: this.#state.judge(reported.result) } : reported
    if (event.type === 'trial-start') {
      const trials = this.#running.get(event.cell) ?? new Map()
      this.#running.set(event.cell, trials.set(event.trial, this.elapsedMs))
    } else if (event.type !== 'waiting') {
      if (event.type === 'trial-end') {
        this.#running.get(event.cell)?.delete(event.result.trial)
        this.guard(() => this.#noteBinaries(event.result))
      }
      if (event.type === 'cell-end') this.#running.delete(event.result.id)
      this.record(event)
    }
    this.tell(event)
    if (this.#state.failing.size >= this.#maxFailures) this.windDown.abort()
  }

  notice(notice: Notice): void {
    this.emit({ type: 'notice', message: noticeText(notice), ...(typeof notice !== 'string' && { coded: notice }) })
  }

  record(line: RecordLine): void {
    const timed = { ...line, atMs: this.elapsedMs }
    this.#state.apply(timed)
    this.write((writer) => writer.append(timed))
  }

  /** Writes to the record, if there is one. */
  write(action: (writer: RecordWriter) => void): void {
    try {
      if (this.#writer && this.unrecorded === null) action(this.#writer)
    } catch (error) {
      if (this.#recordIsOptional) this.unrecorded = messageOf(error)
      else this.fail(messageOf(error))
    }
  }

  /** No listener hears a secret. One that throws hears nothing more. */
  tell(unmasked: RunEvent): void {
    const event = this.mask.output(unmasked)
    for (const listener of this.#listeners) {
      try {
        listener(event)
      } catch (error) {
        this.#listeners.delete(listener)
        this.fail(`A reporter failed: ${messageOf(error)}`)
      }
    }
  }

  guard(action: () => void): void {
    try {
      action()
    } catch (error) {
      this.fail(messageOf(error))
    }
  }

  /** The run ends early with exit code 4, and keeps the results so far. */
  fail(message: string): void {
    this.failures.push(message)
    this.windDown.abort()
    this.notice(message)
  }

  status(): QueueStatus {
    const { header, results } = this.#state
    const seconds = (since: number): string => ((this.elapsedMs - since) / 1000).toFixed(1)
    return {
      waiting: header.cells.map(({ id }) => id).filter((id) => !results.has(id) && !this.#running.get(id)?.size),
      running: [...this.#running].flatMap(([id, trials]) =>
        [...trials].map(([trial, since]) => `${id} (trial ${trial}, ${seconds(since)} s)`),
      ),
      done: [...results.values()].map(({ id, outcome }) => `${id} (${outcome})`),
    }
  }

  #noteBinaries(trial: TrialResult): void {
    for (const file of loadedIn(trial)) {
      if (this.#binaries.has(file)) continue
      this.#binaries.add(file)
      const sha256 = checksumOf(file)
      if (sha256 !== null) this.record({ type: 'checksum', file, sha256 })
    }
  }
}
