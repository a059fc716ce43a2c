// Plain worker threads, for the modes that decide themselves when a worker starts and stops.
import type { MessagePort } from 'node:worker_threads'
import { createBarrier } from '../barrier.js'
import { type CallState, createCallState } from '../call-state.js'
import { report } from '../channel.js'
import type { CellSpec } from '../protocol.js'
import type { ExitNotice } from './exit-notice.js'
import type { WorkerHandle } from './worker.js'
import { watchThread } from './worker.js'

export interface ThreadOrders {
  spec: CellSpec
  worker: number
  callState: CallState
  exitNotice: ExitNotice
  /** The thread's line to the main thread. */
  port: MessagePort
}

export type ThreadNews = 'loaded' | 'not-loaded' | 'first-call' | 'called'

export interface ThreadHandle extends WorkerHandle {
  callState: CallState
  terminate(): void
  /** In a thread that calls until it is stopped: resolves when the first call has returned, or when it is clear that none will. */
  firstCall: Promise<unknown>
}

export function startThread(spec: CellSpec, worker: number, exitNotice: ExitNotice): ThreadHandle {
  const { MessageChannel, Worker } = process.getBuiltinModule('node:worker_threads')
  // A port of our own leaves `parentPort` to the workload.
  const { port1: port, port2 } = new MessageChannel()
  const callState = createCallState()
  const workerData: ThreadOrders = { spec, worker, callState, exitNotice, port: port2 }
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
    callState,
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

/** Waits for all to load, starts their calls together, and terminates each as soon as its own calls have returned. */
export async function runThenTerminate(threads: ThreadHandle[]): Promise<void> {
  const loaded = await Promise.all(threads.map((thread) => thread.loaded))
  const barrier = createBarrier(loaded.filter(Boolean).length)
  await Promise.all(
    threads.map(async (thread, index) => {
      const isIdle = loaded[index] && (await thread.call(barrier)) === 'called'
      report({ type: 'released' }, thread.worker)
      // A thread that has ended by itself is not marked, so that its own exit code is judged.
      if (isIdle) report({ type: 'interrupted' }, thread.worker)
      thread.terminate()
      await thread.ended
      thread.release()
    }),
  )
}
