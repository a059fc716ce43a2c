import { UsageError } from '../../model/errors.js'
import { moduleFile } from './input.js'
import { runJobs } from './run-jobs.js'
import type { IsolatedMapOptions, JobResult } from './types.js'

/** Makes a module job of each call. */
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

function callsOf(lists: readonly (readonly unknown[])[]): unknown[][] {
  if (!Array.isArray(lists) || lists.length === 0 || !lists.every(Array.isArray)) {
    throw new UsageError(
      'isolatedMap takes one list for each parameter. For f(1, 10) and f(2, 10), pass [[1, 2], [10]].',
    )
  }
  const lengths = lists.map((list) => list.length)
  const length = lengths.find((each) => each !== 1) ?? 1
  if (lengths.some((each) => each !== 1 && each !== length)) {
    throw new UsageError(
      `The argument lists have the lengths ${lengths.join(', ')}. Make them equal; only a list of length 1 is repeated for every call.`,
    )
  }
  return Array.from({ length }, (_, call) => lists.map((list) => list[list.length === 1 ? 0 : call]))
}
