import { detectCapacity } from '../host/capacity.js'
import type { Cell } from '../model/cell.js'
import type { TrialResult } from '../model/trial.js'
import { plainTask, schedule, type Task } from '../run/scheduler/schedule.js'
import { createTrialRunner } from '../trial/runner.js'

/** Runs the trials that `check` needs beside its grid: the pre-flight and the contrast runs. */
export interface ExtraTrialRunner {
  signal: AbortSignal
  /** How many trials or scripts may run at once. */
  jobs: number
  run(cell: Cell, trial: number): Promise<TrialResult>
  close(): Promise<void>
}

export function createExtraTrialRunner(jobs: number, signal: AbortSignal): ExtraTrialRunner {
  const runner = createTrialRunner()
  const lastOfGroup = new Map<string, Promise<unknown>>()
  function run(cell: Cell, trial: number): Promise<TrialResult> {
    const start = () => runner.run({ ...cell, expected: { outcome: 'passed' }, excuses: undefined }, trial, { signal })
    const { group } = cell.workload
    if (group === null) return start()
    const result = (lastOfGroup.get(group) ?? Promise.resolve()).then(start, start)
    lastOfGroup.set(group, result)
    return result
  }
  return {
    signal,
    jobs,
    run,
    close: () => runner.close(),
  }
}

/** Calls `attempt` up to `most` times, `jobs` at once, until the results so far are `enough`. */
export async function repeatUntil<T>(
  { most, jobs }: { most: number; jobs: number },
  attempt: (index: number) => Promise<T>,
  enough: (results: T[], started: number) => boolean,
): Promise<T[]> {
  const results: T[] = []
  let started = 0
  const wantsMore = (): boolean => started < most && !enough(results, started)
  async function* attempts(): AsyncGenerator<Task> {
    while (wantsMore()) yield plainTask(async () => results.push(await attempt(started++)))
  }
  // The attempts that were still running when there seemed to be enough may show that there are not.
  while (wantsMore()) await schedule(attempts(), detectCapacity({ jobs }))
  return results
}
