import type { Capacity } from '../../host/capacity.js'
import type { CellResources } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'
import { Dependencies, runningOrder } from './dependencies.js'
import { Fifo } from './fifo.js'
import { checkFits, demandOf } from './pool.js'
import { type Admitted, ResourceQueue } from './resource-queue.js'

/** What the planner needs to know about a job. */
export interface Plannable {
  /** Null if nothing can come after it. Such a job is forgotten when it ends, so an endless source costs no memory. */
  id: string | null
  resources: CellResources
  group: string | null
  after: readonly string[]
}

type JobOutcome = 'passed' | 'failed' | 'was skipped'

/** Decides which job starts when, and runs nothing. A job waits for its `after`, then its group, then resources. */
export class Planner<T extends Plannable> {
  readonly #capacity: Capacity
  readonly #onSkip: (job: T, reason: string) => void
  readonly #ids = new Set<string>()
  /** Jobs that have neither started nor been skipped. */
  readonly #waiting = new Set<T>()
  readonly #dependencies = new Dependencies<T>(
    (job) => job.after,
    (job, whyBlocked) => (whyBlocked === null ? this.#joinGroup(job) : this.#skip(job, whyBlocked)),
  )
  /** For each group that has a job running or waiting for resources, the jobs that wait behind that one. */
  readonly #groups = new Map<string, Fifo<T>>()
  readonly #ready: ResourceQueue<T>
  /** Skipped jobs whose own dependents are yet to be skipped. */
  readonly #skipped = new Fifo<T>()

  constructor(capacity: Capacity, onSkip: (job: T, reason: string) => void) {
    this.#capacity = capacity
    this.#onSkip = onSkip
    this.#ready = new ResourceQueue(capacity)
  }

  get waiting(): number {
    return this.#waiting.size
  }

  get hasRoom(): boolean {
    return this.#ready.hasRoom
  }

  add(job: T): void {
    checkFits(`The job "${job.id}"`, job.resources, this.#capacity)
    if (job.id !== null) {
      if (this.#ids.has(job.id)) throw new UsageError(`Two jobs have the id "${job.id}". Give each its own.`)
      this.#ids.add(job.id)
    }
    const whyBlocked = this.#dependencies.whyBlocked(job)
    if (whyBlocked !== null) {
      this.#skip(job, whyBlocked)
      this.#passOnSkips()
      return
    }
    this.#waiting.add(job)
    if (!this.#dependencies.hold(job)) this.#joinGroup(job)
  }

  /** To be called when no more jobs will come. Refuses those that could never start. */
  seal(): void {
    if (!this.#dependencies.holdsAny) return
    const after = new Map<string, readonly string[]>()
    for (const id of this.#ids) after.set(id, [])
    for (const job of this.#waiting) if (job.id !== null) after.set(job.id, job.after)
    runningOrder(after, 'job')
  }

  next(): Admitted<T> | null {
    const admitted = this.#ready.admit()
    if (admitted) this.#waiting.delete(admitted.item)
    return admitted
  }

  end({ item: job, release }: Admitted<T>, passed: boolean): void {
    release()
    if (job.group !== null) {
      const follower = this.#groups.get(job.group)?.remove()
      if (follower) this.#awaitResources(follower)
      else this.#groups.delete(job.group)
    }
    this.#tellDependents(job, passed ? 'passed' : 'failed')
    this.#passOnSkips()
  }

  /** Skips all that have not started. The planner is of no use afterwards. */
  skipRest(reason: string): void {
    for (const job of this.#waiting) this.#onSkip(job, reason)
    this.#waiting.clear()
  }

  #skip(job: T, reason: string): void {
    this.#waiting.delete(job)
    this.#onSkip(job, reason)
    this.#skipped.push(job)
  }

  /** A loop and not a recursion, since a chain of jobs may be longer than the call stack. */
  #passOnSkips(): void {
    for (let job = this.#skipped.remove(); job; job = this.#skipped.remove()) this.#tellDependents(job, 'was skipped')
  }

  #tellDependents({ id }: T, outcome: JobOutcome): void {
    if (id === null) return
    this.#dependencies.end(id, outcome === 'passed' ? null : `It comes after "${id}", which ${outcome}.`)
  }

  #joinGroup(job: T): void {
    const behind = job.group === null ? undefined : this.#groups.get(job.group)
    if (behind) {
      behind.push(job)
      return
    }
    if (job.group !== null) this.#groups.set(job.group, new Fifo())
    this.#awaitResources(job)
  }

  #awaitResources(job: T): void {
    this.#ready.push(job, demandOf(job.resources, this.#capacity))
  }
}
