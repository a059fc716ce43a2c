import { monotonicNow } from '../protocol.js'

// Taken now, in case the workload mocks `process`.
const { cpuUsage } = process

/**
 * Gives the milliseconds since it was started, without those in which this thread only waited for a processor. A budget
 * that is measured so buys as much on a busy machine as on an idle one.
 */
export function stopwatch(): () => number {
  const { nodeTiming } = process.getBuiltinModule('node:perf_hooks').performance
  const start = { cpu: cpuUsage(), idle: nodeTiming.idleTime, now: monotonicNow() }
  return () => {
    const { user, system } = cpuUsage(start.cpu)
    return Math.min(monotonicNow() - start.now, (user + system) / 1000 + nodeTiming.idleTime - start.idle)
  }
}
