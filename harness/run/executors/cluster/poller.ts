import { HarnessError, messageOf } from '../../../model/errors.js'
import { describeLost } from './job-log.js'
import type { Queue } from './queue.js'
import type { Accepted } from './submissions.js'

const FIRST_PAUSE_MS = 1000
const LONGEST_PAUSE_MS = 30_000
/** How long a job's last files may take to show in the shared folder after it has left the queue. */
const LATE_FILES_MS = 3000
/** How long the scheduler may be out of reach while no job is heard from. */
const PATIENCE_MS = 30 * 60_000

/** Decides when to ask the scheduler, and tells a job that is lost from a scheduler that is down. */
export class QueuePoller {
  readonly #queue: Queue
  readonly #notice: (message: string) => void
  readonly #missingSince = new WeakMap<Accepted, number>()
  #pauseMs = FIRST_PAUSE_MS
  #dueAt = 0
  #heardAt = performance.now()
  #isDown = false

  constructor(queue: Queue, notice: (message: string) => void) {
    this.#queue = queue
    this.#notice = notice
  }

  /** Whether it is time to trouble the scheduler again. */
  get isDue(): boolean {
    return performance.now() >= this.#dueAt
  }

  get isDown(): boolean {
    return this.#isDown
  }

  /** New jobs are the likeliest to fail, so the pauses start short again. */
  submitted(): void {
    this.#isDown = false
    this.#pauseMs = FIRST_PAUSE_MS
    this.#pause()
  }

  heard(): void {
    this.#heardAt = performance.now()
  }

  /** Asks about all the jobs at once. No answer says nothing about them. */
  async query(jobs: Accepted[]): Promise<void> {
    try {
      const active = await this.#queue.active([...new Set(jobs.map(({ submission }) => submission))])
      this.#isDown = false
      this.heard()
      for (const job of jobs) {
        if (active.has(job.id)) this.#missingSince.delete(job)
        else if (!this.#missingSince.has(job)) this.#missingSince.set(job, performance.now())
      }
      this.#pause()
    } catch (error) {
      this.failed(error)
    }
  }

  failed(error: unknown): void {
    if (performance.now() - this.#heardAt > PATIENCE_MS) {
      throw new HarnessError(`Gave up on the scheduler after ${PATIENCE_MS / 60_000} minutes. ${messageOf(error)}`)
    }
    if (!this.#isDown) this.#notice(`Waiting for the scheduler to come back. ${messageOf(error)}`)
    this.#isDown = true
    this.#pause()
  }

  /** What became of a job that has not reported its end, or null if it may still do so. */
  whyLost(job: Accepted): string | null {
    const since = this.#missingSince.get(job)
    if (since === undefined || performance.now() - since < LATE_FILES_MS) return null
    return describeLost(job.log)
  }

  #pause(): void {
    this.#dueAt = performance.now() + this.#pauseMs
    this.#pauseMs = Math.min(this.#pauseMs * 1.5, LONGEST_PAUSE_MS)
  }
}
