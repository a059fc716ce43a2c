import type { Cell } from '../model/cell.js'
import type { TrialResult } from '../model/trial.js'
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
  return {
    signal,
    jobs,
    run: (cell, trial) => runner.run({ ...cell, expected: { outcome: 'passed' } }, trial, { signal }),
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
  const lane = async () => {
    while (started < most && !enough(results, started)) results.push(await attempt(started++))
  }
  // Every lane is awaited even if one rejects, so that no process outlives this call.
  const lanes = await Promise.allSettled(Array.from({ length: Math.min(jobs, most) }, lane))
  for (const settled of lanes) if (settled.status === 'rejected') throw settled.reason
  return results
}
