import { setTimeout as sleep } from 'node:timers/promises'
import type { Cell } from '../../../model/cell.js'
import type { ResolvedConfig } from '../../../model/config.js'
import type { ExecutorContext } from '../executor.js'
import { type Batching, memoryOf, needsOf, planBatches } from './batches.js'
import { mappedBytesOf } from './data-limit.js'
import { whyKilled } from './job-log.js'
import type { ClusterJobEnd } from './mailbox.js'
import { QueuePoller } from './poller.js'
import { Progress } from './progress.js'
import type { Queue } from './queue.js'
import { type Accepted, Submissions } from './submissions.js'

export type ClusterSettings = ResolvedConfig['cluster']

interface CellBatch {
  cells: Cell[]
  /** How many jobs have failed on it. */
  failures: number
}

type ClusterJob = Accepted & CellBatch & { ranTrials: boolean }

const DEFAULT_LANES = 2
const READ_EVERY_MS = 250

/** Takes the cells of one run through a queue: submits them, collects results, and submits again what is left. */
export class Dispatcher {
  readonly #queue: Queue
  readonly #cells: Cell[]
  readonly #settings: ClusterSettings
  readonly #context: ExecutorContext & { folder: string }
  readonly #progress: Progress
  readonly #submissions: Submissions
  readonly #poller: QueuePoller
  readonly #repeatUntil: number | null
  readonly #waiting: CellBatch[] = []
  readonly #jobs = new Set<ClusterJob>()
  readonly #stop: AbortSignal

  constructor(queue: Queue, settings: ClusterSettings, cells: Cell[], context: ExecutorContext & { folder: string }) {
    this.#queue = queue
    this.#settings = settings
    this.#context = context
    this.#stop = context.windDown ?? context.signal
    this.#repeatUntil = context.durationMs === null ? null : Date.now() + context.durationMs
    this.#progress = new Progress(cells, context)
    this.#submissions = new Submissions(queue, context.folder)
    this.#poller = new QueuePoller(queue, (message) => this.#notice(message))
    this.#cells = cells
  }

  async run(): Promise<void> {
    await this.#takeOver()
    for (const cells of planBatches(this.#settle(this.#cells), this.#batching()))
      this.#waiting.push({ cells, failures: 0 })
    try {
      // A first refusal is about what was asked for, and waiting would not help.
      await this.#submit()
      while (this.#jobs.size + this.#waiting.length > 0 && !this.#stop.aborted) {
        await sleep(READ_EVERY_MS)
        if (this.#poller.isDue && this.#jobs.size > 0) await this.#poller.query([...this.#jobs])
        for (const job of this.#jobs) this.#follow(job)
        if (this.#poller.isDue || !this.#poller.isDown)
          await this.#submit().catch((error) => this.#poller.failed(error))
      }
    } finally {
      await this.#cancelAll()
      for (const job of this.#jobs) this.#read(job)
    }
  }

  /** Jobs run on when their runner is killed. A resumed run stops them, and keeps what they have found. */
  async #takeOver(): Promise<void> {
    const mailboxes = this.#submissions.leftovers()
    await this.#cancelAll()
    for (const mailbox of mailboxes) {
      for (const { events } of mailbox.skipRead().take()) this.#progress.adopt(events)
    }
  }

  async #submit(): Promise<void> {
    if (this.#waiting.length === 0 || this.#stop.aborted) return
    const batching = this.#batching()
    const batches = this.#waiting.map(({ cells }) => cells)
    const { workMs, ...resources } = needsOf(batches, batching)
    if (this.#queue.limitsMappedData) {
      resources.memoryBytes = Math.max(resources.memoryBytes, mappedBytesOf(batches.flat(), memoryOf))
    }
    const { folder: runFolder, keep } = this.#context
    const common = { runFolder, keep, workMs, lanes: batching.lanes, repeatUntil: this.#repeatUntil }
    const orders = batches.map((cells) => ({ ...common, ...this.#progress.remainderOf(cells) }))
    const ids: string[] = []
    for await (const accepted of this.#submissions.submit(orders, resources, this.#settings.args)) {
      this.#jobs.add({ ...accepted, ...(this.#waiting.shift() as CellBatch), ranTrials: false })
      ids.push(accepted.id)
      if (this.#stop.aborted) return
    }
    this.#poller.submitted()
    this.#notice(
      ids.length === 1 ? `Submitted job ${ids[0]}.` : `Submitted ${ids.length} jobs, ${ids[0]} to ${ids.at(-1)}.`,
    )
  }

  #follow(job: ClusterJob): void {
    const ending = this.#read(job)
    const failure = ending === null ? this.#poller.whyLost(job) : ending.state === 'failed' ? ending.reason : null
    if (ending === null && failure === null) return
    this.#jobs.delete(job)
    if (failure === null) this.#submissions.ended(job)
    const cells = this.#settle(job.cells)
    if (cells.length === 0) return
    if (failure === null && job.ranTrials) this.#waiting.push({ cells, failures: job.failures })
    else
      this.#retry(
        { cells, failures: job.failures + 1 },
        `Job ${job.id} ${whyKilled(job.log) ?? failure ?? 'ran no trial'}.`,
      )
  }

  #retry(batch: CellBatch, why: string): void {
    const { retries } = this.#settings
    if (batch.failures > retries) {
      this.#progress.giveUp(batch.cells, `${why} Gave up after ${retries} ${retries === 1 ? 'retry' : 'retries'}.`)
    } else {
      this.#notice(`${why} Submitting its unfinished cells again (retry ${batch.failures} of ${retries}).`)
      this.#waiting.push(batch)
    }
  }

  #read(job: ClusterJob): ClusterJobEnd | null {
    for (const { events, ending } of job.mailbox.take()) {
      this.#poller.heard()
      for (const event of events) this.#progress.accept(event)
      job.ranTrials ||= events.some(({ type }) => type === 'trial-end')
      if (ending) return ending
    }
    return null
  }

  #settle(cells: Cell[]): Cell[] {
    return this.#progress.settle(cells, this.#batching().durationMs > 0)
  }

  #batching(): Batching {
    const { jobs = DEFAULT_LANES, estimates = {} } = this.#context
    return { ...this.#settings, lanes: jobs, estimates, durationMs: Math.max(0, (this.#repeatUntil ?? 0) - Date.now()) }
  }

  async #cancelAll(): Promise<void> {
    for (const problem of await this.#submissions.cancelAll()) this.#notice(problem)
  }

  #notice(message: string): void {
    this.#context.emit({ type: 'notice', message })
  }
}
