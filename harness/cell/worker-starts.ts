// Learns where each worker thread was started, since one that is never ended keeps its parent alive.
import type { Worker } from 'node:worker_threads'
import { callersOf } from './callers.js'

/** `listener` gets the lines that led to a worker's start, and null when it has ended. Our own workers are left out. */
export function watchWorkerStarts(listener: (threadId: number, callers: string[] | null) => void): void {
  const isOurs = (place: string): boolean => place.startsWith(__dirname)
  const onWorker = (message: unknown): void => {
    const { worker } = message as { worker: Worker }
    // Node runs module hooks in a worker of its own, which holds nothing.
    const callers = worker.constructor.name === 'InternalWorker' ? [] : callersOf(onWorker)
    if (callers[0] === undefined || isOurs(callers[0])) return
    const { threadId } = worker
    listener(
      threadId,
      callers.filter((place) => !isOurs(place)),
    )
    worker.once('exit', () => listener(threadId, null))
  }
  process.getBuiltinModule('node:diagnostics_channel').subscribe('worker_threads', onWorker)
}
