import { availableParallelism } from 'node:os'
import { SYSTEM } from './system.js'

/** What running jobs may hold between them. Memory is in bytes. */
export interface Capacity {
  cores: number
  memory: number
  /** How many jobs may run at once. */
  jobs: number
}

/** The capacity of this process: the cores it may run on and the memory that is free, both within its cgroup's limits. */
export function detectCapacity(given: Partial<Capacity> = {}): Capacity {
  const limits = SYSTEM.quotas()
  const cores = given.cores ?? Math.min(availableParallelism(), limits.cores)
  return { cores, memory: given.memory ?? Math.min(SYSTEM.freeMemory(), limits.memory), jobs: given.jobs ?? cores }
}
