import { setMaxListeners } from 'node:events'
import { messageOf, UsageError } from '../../model/errors.js'
import { type Grant, grantEnv } from '../../run/scheduler/pool.js'
import { schedule, type Task } from '../../run/scheduler/schedule.js'
import { printOnSigusr1, type QueueStatus } from '../../run/scheduler/status.js'
import type { TrialRunner } from '../../trial/runner.js'
import { callsOf, checkJob, checkOptions, checkOverrides, moduleFile } from './input.js'
import { endingOfCall, type JobEnding, notPassed, passed } from './results.js'
import type { IsolatedMapOptions, Job, JobResult, RunJobsOptions } from './types.js'

const ABORTED = 'The run was stopped.'

/**
 * Runs jobs within the machine's cores and memory, and gives a result for each, in input order. A job's failure is in
 * its result. It rejects for bad input, such as a job that can never fit or a cycle, and only once nothing is running.
 */
export async function runJobs<T = unknown>(
  jobs: Iterable<Job<T>> | AsyncIterable<Job<T>>,
  options: RunJobsOptions<T> = {},
): Promise<JobResult<T>[]> {
  if (typeof jobs !== 'object' || jobs === null || !(Symbol.iterator in jobs || Symbol.asyncIterator in jobs)) {
    throw new UsageError('runJobs was not given a list of jobs. Pass an array, an iterable or an async iterable.')
  }
  const { capacity, limits, maxFailures } = checkOptions(options)
  const signal = AbortSignal.any(options.signal ? [options.signal] : [])
  setMaxListeners(0, signal)
  const stop = new AbortController()
  const slots: { id: string; started: boolean; result: JobResult<T> | null }[] = []
  let runner: TrialRunner | undefined
  let failures = 0

  async function perform(job: Job<T>, file: string | null, task: Task, grant: Grant): Promise<JobEnding<T>> {
    try {
      if (job.run) return passed<T>(await job.run({ ...grant, signal }))
      // Imported on first use: a config file imports this package for `defineConfig` alone.
      const { createTrialRunner } = await import('../../trial/runner.js')
      runner ??= createTrialRunner()
      const env = { ...options.env, ...grantEnv(task.resources, grant) }
      return endingOfCall<T>(await runner.call(file as string, job.args ?? [], { limits, env, signal }))
    } catch (error) {
      const isAbort = error === signal.reason || (error as Error | null)?.name === 'AbortError'
      if (signal.aborted && isAbort) return notPassed('skipped', ABORTED)
      return notPassed(job.run ? 'failed' : 'harness-error', messageOf(error), error)
    }
  }

  function taskOf(job: Job<T>): Task {
    const plannable = checkJob(job, slots.length, options.overrides ?? {})
    const { id } = plannable
    const file = job.module === undefined ? null : moduleFile(job.module)
    const slot: (typeof slots)[number] = { id, started: false, result: null }
    slots.push(slot)
    const end = (result: JobResult<T>): boolean => {
      slot.result = result
      if (!result.ok && result.outcome !== 'skipped' && ++failures >= maxFailures) {
        stop.abort(`The run was stopped by maxFailures: ${failures} failed.`)
      }
      options.onResult?.(result)
      return result.ok
    }
    const task: Task = {
      ...plannable,
      skip: (reason) => end({ id, granted: null, startedAt: null, durationMs: 0, ...notPassed<T>('skipped', reason) }),
      async run(granted) {
        slot.started = true
        const startedAt = new Date().toISOString()
        const start = performance.now()
        const ending = await perform(job, file, task, granted)
        return end({ id, granted, startedAt, durationMs: performance.now() - start, ...ending })
      },
    }
    return task
  }

  async function* lazily(): AsyncGenerator<Task> {
    for await (const job of jobs) yield taskOf(job)
    checkOverrides(options.overrides ?? {}, slots)
  }

  const status = (): QueueStatus => ({
    waiting: slots.filter((slot) => !slot.started && !slot.result).map(({ id }) => id),
    running: slots.filter((slot) => slot.started && !slot.result).map(({ id }) => id),
    done: slots.flatMap(({ id, result }) => (result ? `${id} (${result.outcome})` : [])),
  })

  const tasks = Array.isArray(jobs) ? Array.from(jobs, taskOf) : lazily()
  if (Array.isArray(tasks)) checkOverrides(options.overrides ?? {}, slots)
  const onAbort = (): void => stop.abort(ABORTED)
  if (signal.aborted) onAbort()
  signal.addEventListener('abort', onAbort)
  const stopWatching = options.handleSigusr1 === false ? null : printOnSigusr1(status)
  try {
    await schedule(tasks, capacity, stop.signal)
  } finally {
    signal.removeEventListener('abort', onAbort)
    stopWatching?.()
    await runner?.close()
  }
  return slots.flatMap(({ result }) => result ?? [])
}

/**
 * Calls a module's default export once for each position of the lists, every call in a process of its own. There is one
 * list for each parameter, and a list of length 1 serves every call. Results are in input order; a call that throws,
 * crashes or hangs has its outcome in its place.
 */
export async function isolatedMap<T = unknown>(
  module: string | URL,
  argumentLists: readonly (readonly unknown[])[],
  { resources, ...options }: IsolatedMapOptions<T> = {},
): Promise<JobResult<T>[]> {
  const file = moduleFile(module)
  return runJobs<T>(
    callsOf(argumentLists).map((args) => ({ module: file, args, resources })),
    options,
  )
}
