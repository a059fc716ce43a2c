import type { ChildProcess } from 'node:child_process'
import type { Worker } from 'node:worker_threads'
import { createBarrier, type ThreadBarrier } from '../barrier.js'
import { describeError, report } from '../channel.js'
import type { ErrorFacts } from '../protocol.js'

/** What the main thread controls one worker with. Each promise also resolves if the worker ends, and none rejects. */
export interface WorkerHandle {
  worker: number
  isThread: boolean
  /** Resolves to whether the workload loaded. */
  loaded: Promise<boolean>
  call(barrier: ThreadBarrier): Promise<unknown>
  /** Closes what the harness keeps open in the worker, so that the worker ends by itself if the workload lets it. */
  release(): void
  ended: Promise<unknown>
}

/** Waits for all to load, starts their calls together, then releases them and waits for them to end. */
export async function runTogether(workers: WorkerHandle[]): Promise<void> {
  const loaded = await Promise.all(workers.map((worker) => worker.loaded))
  const ready = workers.filter((_, index) => loaded[index])
  const barrier = createBarrier(ready.filter((worker) => worker.isThread).length)
  await Promise.all(ready.map((worker) => worker.call(barrier)))
  for (const worker of workers) {
    report({ type: 'released' }, worker.worker)
    worker.release()
  }
  await Promise.all(workers.map((worker) => worker.ended))
}

export function reportEnd(
  worker: number,
  exitCode: number | null,
  signal: string | number | null,
  error: ErrorFacts | null = null,
): void {
  report({ type: 'ended', exitCode, signal, error }, worker)
}

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index)

/** Reports how a worker thread ends. */
export function watchThread(worker: number, thread: Worker): Promise<void> {
  let error: ErrorFacts | null = null
  thread.on('error', (thrown) => {
    error = describeError(thrown)
  })
  return new Promise((resolve) => thread.once('exit', (code) => resolve(reportEnd(worker, code, null, error))))
}

/** Reports how a worker process ends, or that it could not start. */
export function watchProcess(worker: number, child: ChildProcess): Promise<void> {
  if (child.pid !== undefined) report({ type: 'process', pid: child.pid }, worker)
  return new Promise((resolve) => {
    child.on('error', (error) => {
      // Other errors are writes to a child that has died, which its exit explains better.
      if (child.pid === undefined) resolve(reportEnd(worker, null, null, describeError(error)))
    })
    child.once('exit', (code, signal) => resolve(reportEnd(worker, code, signal)))
  })
}
