import type { Capacity } from '../../host/capacity.js'
import type { CellResources } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'
import { checkOrder } from './order.js'
import { checkFits, demandOf } from './pool.js'
import { Queue } from './queue.js'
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
  readonly #ready: ResourceQueue<T>
  /** Jobs that have not started, with how many others each still waits for. */
  readonly #waiting = new Map<T, number>()
  /** Every id seen so far: null until that job ends. */
  readonly #endings = new Map<string, JobOutcome | null>()
  readonly #dependents = new Map<string, T[]>()
  /** A group is here while one of its jobs is in the line or running, with the jobs that wait behind that one. */
  readonly #groups = new Map<string, Queue<T>>()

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
      if (this.#endings.has(job.id)) throw new UsageError(`Two jobs have the id "${job.id}". Give each its own.`)
      this.#endings.set(job.id, null)
    }
    const unmet = job.after.filter((id) => this.#endings.get(id) !== 'passed')
    const lost = unmet.find((id) => this.#endings.get(id))
    if (lost !== undefined) {
      this.#onSkip(job, reasonOf(lost, this.#endings.get(lost)))
      this.#settle(job, 'was skipped')
      return
    }
    this.#waiting.set(job, unmet.length)
    for (const id of unmet) {
      const dependents = this.#dependents.get(id)
      if (dependents) dependents.push(job)
      else this.#dependents.set(id, [job])
    }
    if (unmet.length === 0) this.#joinGroup(job)
  }

  /** To be called when no more jobs will come. Refuses those that could never start. */
  seal(): void {
    if (this.#dependents.size === 0) return
    const after = new Map<string, readonly string[]>()
    for (const id of this.#endings.keys()) after.set(id, [])
    for (const job of this.#waiting.keys()) if (job.id !== null) after.set(job.id, job.after)
    checkOrder(after, 'job')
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
    this.#settle(job, passed ? 'passed' : 'failed')
  }

  /** Skips all that have not started. The planner is of no use afterwards. */
  skipRest(reason: string): void {
    for (const job of this.#waiting.keys()) this.#onSkip(job, reason)
    this.#waiting.clear()
  }

  #settle(first: T, firstEnding: JobOutcome): void {
    const ended: [T, JobOutcome][] = [[first, firstEnding]]
    for (const [{ id }, ending] of ended) {
      if (id === null) continue
      this.#endings.set(id, ending)
      for (const job of this.#dependents.get(id) ?? []) {
        const unmet = this.#waiting.get(job)
        if (unmet === undefined) continue
        if (ending === 'passed') {
          this.#waiting.set(job, unmet - 1)
          if (unmet === 1) this.#joinGroup(job)
        } else {
          this.#waiting.delete(job)
          this.#onSkip(job, reasonOf(id, ending))
          ended.push([job, 'was skipped'])
        }
      }
      this.#dependents.delete(id)
    }
  }

  #joinGroup(job: T): void {
    const behind = job.group === null ? undefined : this.#groups.get(job.group)
    if (behind) {
      behind.push(job)
      return
    }
    if (job.group !== null) this.#groups.set(job.group, new Queue())
    this.#awaitResources(job)
  }

  #awaitResources(job: T): void {
    this.#ready.push(job, demandOf(job.resources, this.#capacity))
  }
}

function reasonOf(id: string, ending: JobOutcome | null | undefined): string {
  return `It comes after "${id}", which ${ending}.`
}
