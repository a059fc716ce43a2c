import type { Capacity } from '../../host/capacity.js'
import { Fifo } from './fifo.js'
import { type Demand, type Grant, grantOf, ResourcePool } from './pool.js'

/** How far behind a job that does not fit the queue is searched for one that does. */
export const LOOK_AHEAD = 1000

export interface Admitted<T> {
  item: T
  grant: Grant
  release(): void
}

/**
 * Jobs that wait only for resources. They start in order, except that later ones fill gaps that the first cannot use.
 * So that a large job does not wait for ever, its minimum is reserved once `capacity.jobs` others have overtaken it.
 */
export class ResourceQueue<T> {
  readonly #capacity: Capacity
  readonly #pool: ResourcePool
  readonly #waiting = new Fifo<{ item: T; demand: Demand }>()
  #timesPassed = 0
  #besideFirst: ResourcePool | null = null

  constructor(capacity: Capacity) {
    this.#capacity = capacity
    this.#pool = new ResourcePool(capacity)
  }

  get hasRoom(): boolean {
    return this.#pool.hasRoom
  }

  push(item: T, demand: Demand): void {
    this.#waiting.push({ item, demand })
  }

  /** The next job that may start now, with its resources taken. */
  admit(): Admitted<T> | null {
    const first = this.#waiting.at(0)
    if (!first || !this.hasRoom) return null
    if (this.#pool.holds(first.demand.min)) {
      this.#timesPassed = 0
      this.#besideFirst = null
      return this.#admitWithin([this.#pool], 0)
    }
    if (this.#timesPassed >= this.#capacity.jobs && !this.#besideFirst) {
      this.#besideFirst = new ResourcePool(this.#capacity)
      this.#besideFirst.take(first.demand.min)
    }
    const admitted = this.#admitWithin(this.#besideFirst ? [this.#besideFirst, this.#pool] : [this.#pool], 1)
    if (admitted) this.#timesPassed++
    return admitted
  }

  #admitWithin(pools: ResourcePool[], from: number): Admitted<T> | null {
    if (!pools.every((pool) => pool.hasRoom)) return null
    for (let index = from; index < LOOK_AHEAD; index++) {
      const entry = this.#waiting.at(index)
      if (!entry) break
      if (!pools.every((pool) => pool.holds(entry.demand.min))) continue
      this.#waiting.remove(index)
      const share = pools.reduce((wanted, pool) => pool.limit(wanted), entry.demand.max)
      for (const pool of pools) pool.take(share)
      const release = (): void => {
        for (const pool of pools) pool.giveBack(share)
      }
      return { item: entry.item, grant: grantOf(share), release }
    }
    return null
  }
}
