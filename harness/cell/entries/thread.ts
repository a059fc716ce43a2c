// The main module of a plain worker thread.
import type { MessagePort } from 'node:worker_threads'
import { arrive, type ThreadBarrier } from '../barrier.js'
import { type Endless, makeCalls } from '../calls.js'
import { enterCell, ON_PURPOSE } from '../identity.js'
import { loadWorkload } from '../load.js'
import { shouldGiveWay } from '../workers/exit-notice.js'
import type { ThreadNews, ThreadOrders } from '../workers/thread.js'

const { threadId, workerData } = process.getBuiltinModule('node:worker_threads')
const { spec, worker, calling, throwAfterMs, exitNotice, port } = workerData as ThreadOrders & { port: MessagePort }
const tell = (news: ThreadNews): void => port.postMessage(news)
// Taken now, in case the workload installs fake timers.
const later = setTimeout
let thrown = false

const endless: Endless = {
  afterFirstCall(): void {
    tell('first-call')
    if (throwAfterMs === null) letLoopDrain()
    else later(throwOnPurpose, throwAfterMs)
  },
  // The thread outlives the throw only if the workload handles uncaught errors.
  stop: () => thrown || shouldGiveWay(exitNotice, worker),
}

/**
 * An addon that runs the event loop itself can swallow the request to stop. The thread then ends once its loop is
 * empty, which our port must not prevent. A thread that was not asked to stop gets `beforeExit`, and stays.
 */
function letLoopDrain(): void {
  port.unref()
  process.on('beforeExit', () => port.ref())
}

function throwOnPurpose(): void {
  if (!calling || Atomics.load(calling, 0) === 0) return
  thrown = true
  throw ON_PURPOSE
}

async function serve(): Promise<void> {
  const barrier = new Promise<ThreadBarrier>((resolve) => port.on('message', resolve))
  const workload = await loadWorkload(spec)
  tell(workload ? 'loaded' : 'not-loaded')
  if (!workload) return
  arrive(await barrier)
  const setCalling = (state: number): unknown => calling && Atomics.store(calling, 0, state)
  process.on('exit', () => setCalling(0))
  setCalling(1)
  await makeCalls(spec, workload, worker, calling ? endless : undefined)
  setCalling(0)
  tell('called')
}

enterCell(spec, worker, threadId)
serve()
