import type { Outcome } from '../../model/outcome.js'
import type { TrialResult } from '../../model/trial.js'
import type { JobResult } from './types.js'

/** How a job ended, without what the scheduler knows of it. */
export type JobEnding<T> =
  JobResult<T> extends infer Each
    ? Each extends unknown
      ? Omit<Each, 'id' | 'granted' | 'startedAt' | 'durationMs'>
      : never
    : never

export function passed<T>(value: T): JobEnding<T> {
  return { ok: true, outcome: 'passed', value, message: null, error: undefined, ...noProcess() }
}

export function notPassed<T>(outcome: Exclude<Outcome, 'passed'>, message: string, error?: unknown): JobEnding<T> {
  return { ok: false, outcome, value: undefined, message, error, ...noProcess() }
}

export function endingOfCall<T>({ result, value }: { result: TrialResult; value: unknown }): JobEnding<T> {
  const { outcome, message, faults, signal, exitCode, stdout, stderr, stacks } = result
  const detail = faults.find((fault) => fault.outcome === outcome)?.detail ?? undefined
  const ending = outcome === 'passed' ? passed(value as T) : notPassed<T>(outcome, message ?? outcome, detail)
  return { ...ending, signal, exitCode, stdout, stderr, stacks }
}

function noProcess(): Pick<JobResult, 'signal' | 'exitCode' | 'stdout' | 'stderr' | 'stacks'> {
  return { signal: null, exitCode: null, stdout: '', stderr: '', stacks: [] }
}
