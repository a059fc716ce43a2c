// Modes whose workers call until they are interrupted. Each waits for a first call to return, so that values and
// layers are checked too, and then for a moment that depends on the seed and the trial.
import { seededRandom } from '../../model/random.js'
import { type Activity, createActivity, stateOf } from '../activity.js'
import { report } from '../channel.js'
import type { CellSpec } from '../protocol.js'
import { announceExit, createExitNotice, type ExitNotice } from '../workers/exit-notice.js'
import { startThread, type ThreadHandle } from '../workers/thread.js'
import { range, runTogether } from '../workers/worker.js'

const MAX_DELAY_MS = 25

// Taken now, in case a preloaded workload installs fake timers.
const later = setTimeout

type Busy = ThreadHandle & { activity: Activity }

export async function terminate(spec: CellSpec): Promise<void> {
  const workers = startBusy(spec)
  const stop = (busy: Busy): void => {
    if (!markInterrupted(busy)) return
    busy.thread.terminate()
    // A native call may return before the thread stops, and a thread may start a call before it does.
    if (!noteCallInFlight(busy)) busy.thread.once('exit', () => noteCallInFlight(busy))
  }
  for (const busy of workers) busy.firstCall.then(() => later(stop, delay(spec, busy.worker), busy))
  await runTogether(workers)
}

export async function exitBusy(spec: CellSpec): Promise<void> {
  const exitNotice = createExitNotice()
  const workers = startBusy(spec, false, exitNotice)
  const stop = (): void => {
    if (workers.filter(markInterrupted).length === 0) return
    report({ type: 'finished' })
    // This is the last moment at which JavaScript can look. Node stops the workers next.
    process.on('exit', () => workers.some(noteCallInFlight))
    announceExit(exitNotice)
    process.exit(0)
  }
  Promise.all(workers.map((busy) => busy.firstCall)).then(() => later(stop, delay(spec, 0)))
  await runTogether(workers)
}

export function workerThrow(spec: CellSpec): Promise<void> {
  return runTogether(startBusy(spec, true))
}

function startBusy(spec: CellSpec, throws = false, exitNotice: ExitNotice | null = null): Busy[] {
  return range(spec.workers).map((worker) => {
    const activity = createActivity()
    return {
      ...startThread(spec, worker, { activity, exitNotice, throwAfterMs: throws ? delay(spec, worker) : null }),
      activity,
    }
  })
}

/** Reports that a worker is about to be stopped, unless it has stopped calling by itself. Says whether it did. */
function markInterrupted({ worker, activity }: Busy): boolean {
  const isCalling = stateOf(activity) !== 'idle'
  if (isCalling) report({ type: 'interrupted' }, worker)
  return isCalling
}

/** Reports it if the worker is in a call, and says whether it is. */
function noteCallInFlight({ worker, activity }: Busy): boolean {
  const inCall = stateOf(activity) === 'in-call'
  if (inCall) report({ type: 'met-call' }, worker)
  return inCall
}

function delay(spec: CellSpec, worker: number): number {
  return seededRandom(spec.seed, 'interrupt', spec.trial, worker)() * MAX_DELAY_MS
}
