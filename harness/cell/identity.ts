// Makes a thread known to the supervisor, and watches it without changing what it does.
import { loadedBinaries, watchBinaries } from './binaries.js'
import { closeChannel, describeError, openChannel, report, speakAs } from './channel.js'
import { kernelThreadId } from './platform.js'
import {
  alignClock,
  CELL_FLAGS,
  type CellSpec,
  FORK_FLAGS,
  WATCH_VARIABLE,
  type Who,
  WORKLOAD_VARIABLE,
} from './protocol.js'
import { ON_BUN, ON_NODE } from './runtime.js'
import { watchWorkerStarts } from './worker-starts.js'

/** The error that `worker-throw` throws on purpose. */
export const ON_PURPOSE: Error = new Error('Thrown on purpose by the worker-throw mode')

/** What Node was started with, for the worker processes. */
export const NODE_FLAGS: string[] = process.execArgv

let nodeThreadId = 0

const { resourceUsage } = process
const peakBytes = (): number => (ON_NODE ? 1024 * resourceUsage().maxRSS : 0)

/** Call once in each new thread or program. */
export function enterCell(spec: CellSpec, who: Who, threadId = 0): void {
  nodeThreadId = threadId
  if (spec.wallClockLead !== undefined) alignClock(spec.wallClockLead)
  // Libraries pass `process.execArgv` on to `new Worker`, which refuses V8's flags.
  process.execArgv = NODE_FLAGS.filter((flag) => !CELL_FLAGS.includes(flag) && !FORK_FLAGS.includes(flag))
  // `cluster.fork()` and its like run `process.argv[1]` again, and expect to get the workload, not another cell.
  process.argv[1] = `${__dirname}/program.cjs`
  process.env[WORKLOAD_VARIABLE] = spec.file
  if (threadId !== 0) hideWorkerData()
  openChannel(spec)
  become(who)
  watchBinaries()
  // Bun ignores NODE_OPTIONS, and Deno leaves its preloads out of worker threads.
  if (!ON_NODE && process.env[WATCH_VARIABLE]) require(`${__dirname}/target-preload.cjs`)
  watchWorkerStarts((threadId, callers) => report({ type: 'own-worker', threadId, callers }))
  process.on('uncaughtExceptionMonitor', (error) => {
    const handled = process.listenerCount('uncaughtException') > 0 || process.hasUncaughtExceptionCaptureCallback()
    if (!handled && error !== ON_PURPOSE) report({ type: 'error', source: 'uncaught', error: describeError(error) })
  })
  process.on('exit', (code) => report({ type: 'exiting', exitCode: Number(code), peakBytes: peakBytes() }))
  if (ON_BUN && threadId !== 0) process.on('exit', closeChannel)
}

/** The harness has read its orders from `workerData`. A library that finds some there may take them for its own. */
function hideWorkerData(): void {
  Object.assign(process.getBuiltinModule('node:worker_threads'), { workerData: undefined })
  process.getBuiltinModule('node:module').syncBuiltinESMExports()
}

/** From now on this thread acts as `who`: the next worker of a serial cell, or a fork(2) child. */
export function become(who: Who): void {
  speakAs(who)
  const tid = nodeThreadId === 0 ? process.pid : kernelThreadId()
  report({ type: 'hello', pid: process.pid, tid, threadId: nodeThreadId, binaries: loadedBinaries })
}
