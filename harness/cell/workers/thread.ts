// Plain worker threads, for the modes that decide themselves when a worker starts and stops.
import type { Worker } from 'node:worker_threads'
import type { Activity } from '../activity.js'
import type { CellSpec } from '../protocol.js'
import type { ExitNotice } from './exit-notice.js'
import { watchThread } from './watch.js'
import type { WorkerHandle } from './worker.js'

export interface ThreadOrders {
  spec: CellSpec
  worker: number
  /** Set if the worker is to call until it is interrupted. */
  activity: Activity | null
  /** Throw an uncaught error this long after the first call. */
  throwAfterMs: number | null
  /** Set if the main thread is to exit under the worker. */
  exitNotice: ExitNotice | null
}

export type ThreadNews = 'loaded' | 'not-loaded' | 'first-call' | 'called'

export interface ThreadHandle extends WorkerHandle {
  thread: Worker
  /** Resolves when the first call has returned, or never will. */
  firstCall: Promise<unknown>
}

export function startThread(spec: CellSpec, worker: number, orders: Partial<ThreadOrders> = {}): ThreadHandle {
  const { MessageChannel, Worker } = process.getBuiltinModule('node:worker_threads')
  // A port of our own leaves `parentPort` to the workload.
  const { port1: port, port2 } = new MessageChannel()
  const workerData = { spec, worker, activity: null, throwAfterMs: null, exitNotice: null, ...orders, port: port2 }
  const thread = new Worker(`${__dirname}/thread.cjs`, { workerData, transferList: [port2] })
  const ended = watchThread(worker, thread)
  const next = (...wanted: ThreadNews[]): Promise<unknown> =>
    Promise.race([
      ended,
      new Promise((resolve) => port.on('message', (news) => wanted.includes(news) && resolve(news))),
    ])
  return {
    worker,
    isThread: true,
    thread,
    loaded: next('loaded', 'not-loaded').then((news) => news === 'loaded'),
    firstCall: next('not-loaded', 'first-call', 'called'),
    call(barrier): Promise<unknown> {
      port.postMessage(barrier)
      return next('called')
    },
    release: () => port.close(),
    ended,
  }
}
