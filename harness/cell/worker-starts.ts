// Learns where each worker thread was started, since one that is never ended keeps its parent alive.
import type { Worker } from 'node:worker_threads'

/** The innermost line of the stack that is in a file, and not in Node. */
const PLACE = /^\s+at (?:.*? \()?((?:file:|\/|\w:\\).*:\d+):\d+\)?$/m

/** Call it while a `Worker` is being constructed. Gives the `file:line` that asked for it, unless that is our own. */
function placeOfNewWorker(listener: (message: unknown) => void): string | null {
  try {
    const trace: { stack?: string } = {}
    Error.captureStackTrace(trace, listener)
    const place = PLACE.exec(trace.stack ?? '')?.[1]?.replace(/^file:.*(?=:\d+$)/, pathOf)
    return place === undefined || place.startsWith(__dirname) ? null : place
  } catch {
    return null // The program has its own `Error.prepareStackTrace`.
  }
}

const pathOf = (url: string): string => process.getBuiltinModule('node:url').fileURLToPath(url)

/** `listener` gets the place when a worker starts, and null when it has ended. */
export function watchWorkerStarts(listener: (threadId: number, place: string | null) => void): void {
  const onWorker = (message: unknown): void => {
    const place = placeOfNewWorker(onWorker)
    if (place === null) return
    const { worker } = message as { worker: Worker }
    const { threadId } = worker
    listener(threadId, place)
    worker.once('exit', () => listener(threadId, null))
  }
  process.getBuiltinModule('node:diagnostics_channel').subscribe('worker_threads', onWorker)
}
