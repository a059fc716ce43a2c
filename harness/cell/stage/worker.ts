// The stage of a plain worker thread in a cell, which reports each step to the supervisor.
import type { MessagePort } from 'node:worker_threads'
import { arrive, type ThreadBarrier } from '../barrier.js'
import { setState, stateOf } from '../call-state.js'
import { makeCalls } from '../calls.js'
import { report } from '../channel.js'
import { createContext } from '../context.js'
import { ON_PURPOSE } from '../identity.js'
import { type LoadedWorkload, loadWorkload } from '../load.js'
import type { WorkerStage } from '../modes/mode.js'
import { callInTightLoop } from '../pressure/hammer.js'
import { callAgain } from '../pressure/recycle.js'
import { repeatable } from '../repeatable.js'
import { shouldGiveWay } from '../workers/exit-notice.js'
import type { ThreadNews, ThreadOrders } from '../workers/thread.js'
import { afterDelay } from './delay.js'
import { runFollowed } from './swept-workers.js'

export function createWorkerStage({ spec, worker, callState, exitNotice, port }: ThreadOrders): WorkerStage {
  const tell = (news: ThreadNews): void => port.postMessage(news)
  const barrier = new Promise<ThreadBarrier>((resolve) => port.on('message', resolve))
  const goIdle = (): void => setState(callState, 'idle')
  let keepsListening = false
  let stopSelf: (() => unknown) | null = null

  function afterFirstCall(): void {
    tell('first-call')
    if (!keepsListening) letLoopDrain(port)
    if (stopSelf) afterDelay(spec, worker, stopIfCalling)
  }

  function stopIfCalling(): void {
    const state = stateOf(callState)
    if (state === 'idle') return
    report({ type: 'interrupted' })
    if (state === 'in-call') report({ type: 'met-call' })
    stopSelf?.()
  }

  function forRepeats(workload: LoadedWorkload): LoadedWorkload {
    const call = repeatable(workload.call, (id, iteration) => createContext(spec, id, iteration, true))
    return { ...workload, call: call as LoadedWorkload['call'] }
  }

  return {
    async load() {
      const workload = await loadWorkload(spec)
      tell(workload ? 'loaded' : 'not-loaded')
      if (workload) arrive(await barrier)
      return workload
    },
    async call(workload) {
      await makeCalls(spec, workload, worker)
    },
    async callThenWait(workload) {
      await makeCalls(spec, workload, worker)
    },
    callAgain: (workload) => callAgain(spec, workload, worker),
    callInTightLoop: (workload) => callInTightLoop(spec, workload, worker),
    async callInTurns(workload) {
      const repeating = forRepeats(workload)
      for (let isWell = true; ; ) {
        if (isWell) isWell = await makeCalls(spec, repeating, worker)
        tell('called')
        // Once the worker is dismissed its port is closed, and it ends with this promise pending.
        await new Promise((resolve) => port.once('message', resolve))
      }
    },
    async callUntilStopped(workload) {
      process.on('exit', goIdle)
      await makeCalls(spec, forRepeats(workload), worker, {
        callState,
        afterFirstCall,
        stop: () => shouldGiveWay(exitNotice, worker),
      })
      goIdle()
    },
    runFollowed(): Promise<void> {
      return runFollowed(spec, worker, this)
    },
    keepListening() {
      keepsListening = true
    },
    interrupt(stop) {
      stopSelf = stop
    },
    plannedError: ON_PURPOSE,
  }
}

/**
 * An addon that runs the event loop itself can swallow the request to stop. The thread then ends once its loop is
 * empty, which our port must not prevent. A thread that was not asked to stop gets `beforeExit`, and stays.
 */
function letLoopDrain(port: MessagePort): void {
  port.unref()
  process.on('beforeExit', () => port.ref())
}
