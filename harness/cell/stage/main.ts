// The stage of a cell's main thread, which reports each step to the supervisor.

import { createBarrier } from '../barrier.js'
import { stateOf } from '../call-state.js'
import { report } from '../channel.js'
import { hasHooksThread, needsImport } from '../load.js'
import type { MainStage, Mode } from '../modes/mode.js'
import { callCollecting } from '../pressure/collect.js'
import { callAtOnce } from '../pressure/overlap.js'
import { createRecycler } from '../pressure/recycle.js'
import type { CellSpec } from '../protocol.js'
import { announceExit, createExitNotice } from '../workers/exit-notice.js'
import { Forker } from '../workers/forked.js'
import { runThenTerminate, startThread, type ThreadHandle } from '../workers/thread.js'
import { afterDelay } from './delay.js'
import { createEvaluations } from './evaluations.js'
import { createPlainStage, kindOf, skip } from './plain.js'
import { sweepWorkers } from './swept-workers.js'

export async function runOnMainStage(spec: CellSpec, mode: Mode): Promise<void> {
  const evaluations = createEvaluations(spec)
  const exitNotice = createExitNotice()
  let interrupted: ThreadHandle[] = []

  const stage: MainStage = {
    ...createPlainStage(spec),
    idsOf: (...kinds) => kinds.flatMap((kind) => stage.ids.filter((id) => kindOf(spec, id) === kind)),
    loadAfresh: evaluations.next,
    loadInRealm: evaluations.nextInRealm,
    callAtOnce: (workload, id) => callAtOnce(spec, workload, id),
    callCollecting: (workload, id) => callCollecting(spec, workload, id),
    ...createRecycler(spec, (changed, id) => startThread(changed, id, exitNotice)),
    startThread: (id) => startThread(spec, id, exitNotice),
    runThenTerminate,
    async giveTurn(worker) {
      if (await worker.loaded) await worker.call(createBarrier(1))
    },
    async dismiss(worker) {
      report({ type: 'released' }, worker.worker)
      worker.release()
      await worker.ended
    },
    async interrupt(workers, stop) {
      await Promise.all(workers.map(({ firstCall }) => firstCall))
      await new Promise<void>((resolve) => afterDelay(spec, workers[0]?.worker ?? 0, resolve))
      if (workers.filter(markInterrupted).length === 0) return
      interrupted = workers
      stop()
      // A native call may return before the thread stops, and a thread may start a call before it does.
      for (const one of workers) if (!noteCallInFlight(one)) one.ended.then(() => noteCallInFlight(one))
    },
    exit() {
      report({ type: 'finished' })
      // This is the last moment at which JavaScript can look. Node stops the workers next.
      process.on('exit', () => interrupted.some(noteCallInFlight))
      announceExit(exitNotice)
      return process.exit(0)
    },
    sweep: () => sweepWorkers(spec, stage),
    forker() {
      if (stage.idsOf('forkserver').length === 0 || !hasHooksThread() || !needsImport(spec, spec.file)) {
        return new Forker(spec)
      }
      return skip(
        "A fork(2) child cannot import the workload: it lacks the thread that runs module hooks, such as Yarn's. Use a .cjs workload.",
      )
    },
  }
  await mode.main(stage)
  evaluations.skipIfBinariesWereNotAskedForAgain()
}

/** Reports that a worker is about to be stopped, unless it has stopped calling by itself. Says whether it reported. */
function markInterrupted({ worker, callState }: ThreadHandle): boolean {
  const isCalling = stateOf(callState) !== 'idle'
  if (isCalling) report({ type: 'interrupted' }, worker)
  return isCalling
}

/** Reports it if the worker is in a call, and says whether it is. */
function noteCallInFlight({ worker, callState }: ThreadHandle): boolean {
  const inCall = stateOf(callState) === 'in-call'
  if (inCall) report({ type: 'met-call' }, worker)
  return inCall
}
