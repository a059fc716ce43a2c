import type { ChildProcess } from 'node:child_process'
import type { Worker } from 'node:worker_threads'
import { describeError, report } from '../channel.js'
import type { ErrorFacts } from '../protocol.js'
import { reportEnd } from './worker.js'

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

/** The descriptor under a stream. Node has no public way to ask. */
export function descriptorOf(stream: unknown): number | undefined {
  return Object(stream)._handle?.fd
}
