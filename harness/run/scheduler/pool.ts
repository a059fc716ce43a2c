import type { Capacity } from '../../host/capacity.js'
import type { CellResources } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'

/** What a job was given. Memory is in bytes, and 0 if it asked for none. */
export interface Grant {
  cores: number
  memory: number
}

/** Amounts in whole numbers, so that taking and giving back never drifts. Cores and load are counted in `PARTS`. */
export interface Share {
  cores: number
  memory: number
  load: number
  jobs: number
}

/** The least that a job can start with, and the most that it can use. */
export interface Demand {
  min: Share
  max: Share
}

const PARTS = 1e9

export function demandOf({ cores, memory, load = 0 }: CellResources, capacity: Capacity): Demand {
  // Allowing more jobs than cores is a wish to share cores, which holds for the jobs that name no number.
  const usual = Math.floor(Math.min(1, capacity.cores / capacity.jobs) * PARTS)
  const share = (end: 'min' | 'max'): Share => ({
    cores: cores ? cores[end] * PARTS : usual,
    memory: memory?.[end] ?? 0,
    load: Math.floor(load * PARTS),
    jobs: 1,
  })
  return { min: share('min'), max: share('max') }
}

export function grantOf(share: Share): Grant {
  return { cores: Math.ceil(share.cores / PARTS), memory: share.memory }
}

/** Refuses what would not fit even if nothing else ran. */
export function checkFits(name: string, { cores, memory }: CellResources, capacity: Capacity): void {
  const refuse = (needed: string, there: string): never => {
    throw new UsageError(
      `${name} can never start: it needs at least ${needed}, and the capacity is ${there}. Lower its minimum, or run it on a larger machine.`,
    )
  }
  const megabytes = (bytes: number): string => `${Number((bytes / 2 ** 20).toPrecision(7))} MB`
  if (cores && cores.min > capacity.cores) refuse(`${cores.min} cores`, `${capacity.cores}`)
  if (memory && memory.min > capacity.memory) refuse(`${megabytes(memory.min)} of memory`, megabytes(capacity.memory))
}

/** A capacity, less what has been taken from it. */
export class ResourcePool {
  readonly #free: Share

  constructor({ cores, memory, jobs }: Capacity) {
    this.#free = { cores: cores * PARTS, memory, load: PARTS, jobs }
  }

  /** False if no job of any size could start. */
  get hasRoom(): boolean {
    return this.#free.jobs > 0 && this.#free.cores > 0
  }

  holds(share: Share): boolean {
    const free = this.#free
    return (
      share.cores <= free.cores && share.memory <= free.memory && share.load <= free.load && share.jobs <= free.jobs
    )
  }

  /** As much of `wanted` as there is. Beyond one core, only whole cores are handed out. */
  limit(wanted: Share): Share {
    const free = this.#free
    const cores = wanted.cores <= free.cores ? wanted.cores : Math.floor(free.cores / PARTS) * PARTS
    return { ...wanted, cores, memory: Math.min(wanted.memory, free.memory) }
  }

  take(share: Share): void {
    this.#add(share, -1)
  }

  giveBack(share: Share): void {
    this.#add(share, 1)
  }

  #add(share: Share, sign: 1 | -1): void {
    this.#free.cores += sign * share.cores
    this.#free.memory += sign * share.memory
    this.#free.load += sign * share.load
    this.#free.jobs += sign * share.jobs
  }
}

/** How a process is told what it got: a variable for each resource that it asked for. */
export function grantEnv(asked: CellResources, grant: Grant): Record<string, string> {
  return {
    ...(asked.cores && { ISOMATRIX_GRANTED_CORES: String(grant.cores) }),
    ...(asked.memory && { ISOMATRIX_GRANTED_MEMORY: String(grant.memory) }),
  }
}
