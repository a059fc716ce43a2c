// The main module of a plain worker thread.
import type { MessagePort } from 'node:worker_threads'
import { setState, stateOf } from '../activity.js'
import { arrive, type ThreadBarrier } from '../barrier.js'
import { makeCalls } from '../calls.js'
import { report } from '../channel.js'
import { enterCell, ON_PURPOSE } from '../identity.js'
import { loadWorkload } from '../load.js'
import { shouldGiveWay } from '../workers/exit-notice.js'
import type { ThreadNews, ThreadOrders } from '../workers/thread.js'

const { threadId, workerData } = process.getBuiltinModule('node:worker_threads')
const { spec, worker, activity, throwAfterMs, exitNotice, port } = workerData as ThreadOrders & { port: MessagePort }
const tell = (news: ThreadNews): void => port.postMessage(news)
// Taken now, in case the workload installs fake timers or mocks `process`.
const later = setTimeout
const { exit, nextTick } = process

function afterFirstCall(): void {
  tell('first-call')
  if (throwAfterMs === null) letLoopDrain()
  else later(throwOnPurpose, throwAfterMs)
}

/**
 * An addon that runs the event loop itself can swallow the request to stop. The thread then ends once its loop is
 * empty, which our port must not prevent. A thread that was not asked to stop gets `beforeExit`, and stays.
 */
function letLoopDrain(): void {
  port.unref()
  process.on('beforeExit', () => port.ref())
}

/** The workload's `uncaughtException` handlers run. Whether they exit, throw or return, the worker ends, blameless. */
function throwOnPurpose(): void {
  const state = activity && stateOf(activity)
  if (state === 'idle') return
  report({ type: 'interrupted' })
  if (state === 'in-call') report({ type: 'met-call' })
  nextTick(() => exit.call(process, 1))
  throw ON_PURPOSE
}

async function serve(): Promise<void> {
  const barrier = new Promise<ThreadBarrier>((resolve) => port.on('message', resolve))
  const workload = await loadWorkload(spec)
  tell(workload ? 'loaded' : 'not-loaded')
  if (!workload) return
  arrive(await barrier)
  const stop = (): boolean => shouldGiveWay(exitNotice, worker)
  const goIdle = (): unknown => activity && setState(activity, 'idle')
  if (activity) process.on('exit', goIdle)
  await makeCalls(spec, workload, worker, activity ? { activity, afterFirstCall, stop } : undefined)
  goIdle()
  tell('called')
}

enterCell(spec, worker, threadId)
serve()
