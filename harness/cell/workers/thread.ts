// Plain worker threads, for the modes that decide themselves when a worker starts and stops.
import type { MessagePort } from 'node:worker_threads'
import { type Activity, createActivity } from '../activity.js'
import type { CellSpec } from '../protocol.js'
import type { ExitNotice } from './exit-notice.js'
import { watchThread } from './watch.js'
import type { WorkerHandle } from './worker.js'

export interface ThreadOrders {
  spec: CellSpec
  worker: number
  activity: Activity
  exitNotice: ExitNotice
  /** The thread's line to the main thread. */
  port: MessagePort
}

export type ThreadNews = 'loaded' | 'not-loaded' | 'first-call' | 'called'

export interface ThreadHandle extends WorkerHandle {
  activity: Activity
  terminate(): void
  /** In a thread that calls until it is stopped: resolves when the first call has returned, or when it is clear that none will. */
  firstCall: Promise<unknown>
}

export function startThread(spec: CellSpec, worker: number, exitNotice: ExitNotice): ThreadHandle {
  const { MessageChannel, Worker } = process.getBuiltinModule('node:worker_threads')
  // A port of our own leaves `parentPort` to the workload.
  const { port1: port, port2 } = new MessageChannel()
  const activity = createActivity()
  const workerData: ThreadOrders = { spec, worker, activity, exitNotice, port: port2 }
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
    activity,
    terminate: () => void thread.terminate(),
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
