import { setMaxListeners } from 'node:events'
import { join } from 'node:path'
import { detectCapacity } from '../../host/capacity.js'
import type { Cell } from '../../model/cell.js'
import { messageOf } from '../../model/errors.js'
import type { Waiting } from '../../model/events.js'
import type { TrialResult } from '../../model/trial.js'
import { artifactFolder } from '../../record/layout.js'
import { createMask, type Mask } from '../../record/secrets/mask.js'
import { unrunTrial } from '../../record/trial-totals.js'
import { createTrialRunner, type TrialRunner } from '../../trial/runner.js'
import { type Grant, grantEnv } from '../scheduler/pool.js'
import { schedule, type Task } from '../scheduler/schedule.js'
import { TrialQueue } from '../trial-queue.js'
import type { ExecutorContext } from './executor.js'

/** Runs cells on this machine, each trial as one job of the scheduler. */
export async function localExecutor(cells: Cell[], context: ExecutorContext): Promise<void> {
  const runner = createTrialRunner()
  try {
    await runLocally(cells, context, runner)
  } finally {
    await runner.close()
  }
}

/** Like `localExecutor`, with a runner whose serial baselines can serve several calls. */
export async function runLocally(cells: Cell[], context: ExecutorContext, runner: TrialRunner): Promise<void> {
  const { emit, folder, keep } = context
  // Every running trial listens to it, which is not the leak that Node would warn of.
  const signal = AbortSignal.any([context.signal])
  setMaxListeners(0, signal)
  const stop = AbortSignal.any([signal, context.windDown ?? signal])
  const deadline = performance.now() + (context.durationMs ?? 0)
  const queue = new TrialQueue(cells, {
    totalsOf: context.totalsOf,
    firstLooks: context.firstLooks,
    hasTime: () => context.durationMs !== null && performance.now() < deadline,
    onCellEnd: (result) => emit({ type: 'cell-end', result }),
  })
  let wake = (): void => {}
  let secrets: Mask | undefined
  const mask = (bytes: Buffer): void => {
    secrets ??= createMask({ cells })
    secrets.bytes(bytes)
  }

  async function runTrial(cell: Cell, trial: number, grant: Grant): Promise<TrialResult | null> {
    emit({ type: 'trial-start', cell: cell.id, trial })
    const artifacts = folder === null ? undefined : { destination: join(folder, artifactFolder(cell.id, trial)), mask }
    const env = grantEnv(cell.workload.resources, grant)
    const onWaiting = (waiting: Waiting): void => emit({ type: 'waiting', cell: cell.id, ...waiting })
    try {
      return await runner.run(cell, trial, { signal, keep, env, onWaiting, artifacts })
    } catch (error) {
      return signal.aborted ? null : unrunTrial(trial, 'harness-error', messageOf(error))
    }
  }

  async function runNextOf(cell: Cell, grant: Grant): Promise<boolean> {
    const trial = queue.start(cell)
    wake()
    const result = trial === null ? null : await runTrial(cell, trial, grant)
    if (result) {
      emit({ type: 'trial-end', cell: cell.id, result })
      if (context.afterTrial) await context.afterTrial(result)
      queue.end(cell, result)
    }
    wake()
    return true
  }

  async function* trials(): AsyncGenerator<Task> {
    for (let cell = queue.offer(); !queue.isDone; cell = queue.offer()) {
      if (cell) {
        const { resources, group } = cell.workload
        // The queue offers no cell until its `after` is met, so a trial waits only for its group and for resources.
        yield { id: null, resources, group, after: [], run: runNextOf.bind(null, cell) }
      } else {
        await new Promise<void>((resolve) => {
          wake = resolve
        })
      }
    }
  }

  await schedule(trials(), detectCapacity({ jobs: context.jobs }), stop)
}
