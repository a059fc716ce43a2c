// Modes whose workers call until they are interrupted. Each waits for a first call to return, so that values and
// layers are checked too, and then for a moment that depends on the seed and the trial.
import { seededRandom } from '../../model/random.js'
import { report } from '../channel.js'
import type { CellSpec } from '../protocol.js'
import { announceExit, createExitNotice, type ExitNotice } from '../workers/exit-notice.js'
import { startThread, type ThreadHandle } from '../workers/thread.js'
import { range, runTogether } from '../workers/worker.js'

const MAX_DELAY_MS = 25

type Busy = ThreadHandle & { markInterrupted(): boolean }

export async function terminate(spec: CellSpec): Promise<void> {
  const workers = startBusy(spec)
  for (const busy of workers) {
    busy.firstCall.then(() =>
      setTimeout(() => busy.markInterrupted() && busy.thread.terminate(), delay(spec, busy.worker)),
    )
  }
  await runTogether(workers)
}

export async function exitBusy(spec: CellSpec): Promise<void> {
  const exitNotice = createExitNotice()
  const workers = startBusy(spec, false, exitNotice)
  Promise.all(workers.map((busy) => busy.firstCall)).then(() =>
    setTimeout(
      () => {
        if (workers.filter((busy) => busy.markInterrupted()).length === 0) return
        report({ type: 'finished' })
        announceExit(exitNotice)
        process.exit(0)
      },
      delay(spec, 0),
    ),
  )
  await runTogether(workers)
}

export function workerThrow(spec: CellSpec): Promise<void> {
  return runTogether(startBusy(spec, true))
}

function startBusy(spec: CellSpec, throws = false, exitNotice: ExitNotice | null = null): Busy[] {
  return range(spec.workers).map((worker) => {
    const calling = new Int32Array(new SharedArrayBuffer(4))
    const markInterrupted = (): boolean => {
      const isCalling = Atomics.load(calling, 0) === 1
      if (isCalling) report({ type: 'interrupted' }, worker)
      return isCalling
    }
    return {
      ...startThread(spec, worker, { calling, exitNotice, throwAfterMs: throws ? delay(spec, worker) : null }),
      markInterrupted,
    }
  })
}

function delay(spec: CellSpec, worker: number): number {
  return seededRandom(spec.seed, 'interrupt', spec.trial, worker)() * MAX_DELAY_MS
}
