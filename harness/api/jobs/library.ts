import type { IsolatedMapOptions, Job, JobResult, RunJobsOptions } from './types.js'

// The scheduler is imported on first use: a config file imports this package for `defineConfig` alone.

/**
 * Runs jobs within the machine's cores and memory, and gives a result for each, in input order. A job's failure is in
 * its result. It rejects for bad input, such as a job that can never fit or a cycle, and only once nothing is running.
 */
export async function runJobs<T = unknown>(
  jobs: Iterable<Job<T>> | AsyncIterable<Job<T>>,
  options: RunJobsOptions<T> = {},
): Promise<JobResult<T>[]> {
  return (await import('./run-jobs.js')).runJobs(jobs, options)
}

/**
 * Calls a module's default export once for each position of the lists, every call in a process of its own. There is one
 * list for each parameter, and a list of length 1 serves every call. Results are in input order; a call that throws,
 * crashes or hangs has its outcome in its place.
 */
export async function isolatedMap<T = unknown>(
  module: string | URL,
  argumentLists: readonly (readonly unknown[])[],
  options: IsolatedMapOptions<T> = {},
): Promise<JobResult<T>[]> {
  return (await import('./isolated-map.js')).isolatedMap(module, argumentLists, options)
}
