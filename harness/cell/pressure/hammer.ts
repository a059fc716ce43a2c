// One worker's calls in a tight loop.

import { meanGrowth, RESOURCES, type Resource } from '../../model/growth.js'
import { seededRandom } from '../../model/random.js'
import type { WorkloadContext } from '../../model/workload.js'
import { isThenable } from '../calls.js'
import { report } from '../channel.js'
import { createContext, heartbeat } from '../context.js'
import type { LoadedWorkload } from '../load.js'
import { currentUsage } from '../platform.js'
import { type CellSpec, monotonicNow } from '../protocol.js'
import { nextTurn } from '../timers.js'
import { range } from '../workers/worker.js'
import { RoundValues, reportRounds } from './rounds.js'

/** The process's processor time, so that a busy machine makes as many calls as an idle one. */
export const HAMMER_CPU_MS = 600
/** Later trials take half as long. A race on state that is still being set up or grown needs more starts, not more time. */
const LONG_TRIALS = 2
/** The loop also ends when it has waited for events for this long, and when it has run for this long. */
const WALL_MS = { waiting: 700, most: 5000 }
/** The event loop turns this often, since finalizers run only then. */
export const BURST_MS = 5
/** Calls that each leave something behind would otherwise run into the machine's limits, and fail for that. */
const MOST_GROWTH: Record<Resource, number> = { bytes: 2 ** 30, threads: 500, descriptors: 500 }

// Taken now, in case the workload mocks `process`.
const { cpuUsage } = process

/** It stops only between rounds, since a workload may clean up in its last iteration. */
export function callInTightLoop(spec: CellSpec, workload: LoadedWorkload, worker: number): Promise<void> {
  const values = new RoundValues(spec, worker)
  const { call } = workload
  const contexts = range(spec.iterations).map((iteration) => createContext(spec, worker, iteration, true))
  const latest: unknown[] = []
  const mayGoOn = budget(spec)

  function contextOf(iteration: number): WorkloadContext {
    const context = contexts[iteration] as WorkloadContext
    return Object.assign(context, { random: seededRandom(spec.seed, worker, iteration) })
  }

  /** Cloning an object takes longer than many a call, so objects are compared only in a `thorough` round. */
  async function round(thorough: boolean): Promise<void> {
    for (let iteration = 0; iteration < spec.iterations; iteration++) {
      const returned = call(contextOf(iteration))
      const value = isThenable(returned) ? await returned : returned
      const isObject = typeof value === 'object' && value !== null
      if (isObject ? thorough : !Object.is(value, latest[iteration])) values.add(iteration, values.encode(value))
      if (!isObject) latest[iteration] = value
      if (thorough) heartbeat()
    }
  }

  return reportRounds(workload, async () => {
    for (const iteration of contexts.keys())
      values.add(iteration, values.encode(await call(createContext(spec, worker, iteration, false))))
    if (!mayGoOn()) return
    for (const iteration of contexts.keys()) {
      if (!(await values.tryAgain(iteration, () => call(contextOf(iteration))))) return
      heartbeat()
    }
    let rounds = 2
    while (mayGoOn()) {
      const burstEnd = monotonicNow() + BURST_MS
      await round(true)
      for (rounds++; monotonicNow() < burstEnd; rounds++) await round(false)
      await nextTurn()
    }
    report({ type: 'metric', name: 'hammer.calls', value: rounds * spec.iterations })
  })
}

/** Gives a function that says whether the loop may go on. */
function budget({ timeoutMs, trial }: CellSpec): () => boolean {
  const cpuMs = trial < LONG_TRIALS ? HAMMER_CPU_MS : HAMMER_CPU_MS / 2
  const { nodeTiming } = process.getBuiltinModule('node:perf_hooks').performance
  const start = { cpu: cpuUsage(), usage: currentUsage(), idle: nodeTiming.idleTime }
  const end = monotonicNow() + Math.min(WALL_MS.most, timeoutMs / 3)
  return () => {
    const { user, system } = cpuUsage(start.cpu)
    if ((user + system) / 1000 >= cpuMs || monotonicNow() >= end) return false
    if (nodeTiming.idleTime - start.idle >= WALL_MS.waiting) return false
    const series = [start.usage, currentUsage()]
    const isTooMuch = RESOURCES.some((resource) => (meanGrowth(series, resource) ?? 0) > MOST_GROWTH[resource])
    if (isTooMuch) report({ type: 'limit', limit: 'calls-pile-up' })
    return !isTooMuch
  }
}
