// process.exit() stops worker threads one at a time, and waits for each to be torn down. If all the others keep
// calling, each teardown gets only its share of the processor, and the exit takes time in proportion to the square of
// their number: on a busy machine, longer than the timeout. So once an exit drags on, most workers stop calling.
import { monotonicNow } from '../protocol.js'

const PATIENCE_MS = 500
/** This many workers never stop calling, so that the teardowns still overlap with calls. */
const STEADY_WORKERS = 2

/** Shared by the threads of a cell. It holds 1 once the main thread is exiting. */
export type ExitNotice = Int32Array

export const createExitNotice = (): ExitNotice => new Int32Array(new SharedArrayBuffer(4))

export function announceExit(notice: ExitNotice): void {
  Atomics.store(notice, 0, 1)
}

let noticedAt: number | undefined

/** Whether a worker should stop calling, to let a slow exit finish. It asks between its calls. */
export function shouldGiveWay(notice: ExitNotice, worker: number): boolean {
  if (worker < STEADY_WORKERS || Atomics.load(notice, 0) === 0) return false
  noticedAt ??= monotonicNow()
  return monotonicNow() - noticedAt > PATIENCE_MS
}
