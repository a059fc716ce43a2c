import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Capacity, detectCapacity } from '../../host/capacity.js'
import type { Limits } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'
import { DEFAULTS, MAX } from '../../plan/config/defaults.js'
import { checkKeys } from '../../plan/config/names.js'
import { resolveResources } from '../../plan/config/resources.js'
import { parseBytes, parseDuration, parseInteger } from '../../plan/config/units.js'
import type { Plannable } from '../../run/scheduler/planner.js'
import type { Job, JobRequirements, RunJobsOptions } from './types.js'

const JOB_KEYS = ['id', 'run', 'module', 'args', 'resources', 'group', 'after']
const RESOURCE_KEYS = ['cores', 'memory', 'load']
const OPTION_KEYS = [
  'jobs',
  'capacity',
  'overrides',
  'maxFailures',
  'signal',
  'onResult',
  'handleSigusr1',
  'timeout',
  'maxMemory',
  'env',
]

export function checkOptions<T>(options: RunJobsOptions<T>): {
  capacity: Capacity
  limits: Limits
  maxFailures: number
} {
  checkKeys(options, OPTION_KEYS, 'the options')
  const { jobs, capacity: { cores, memory } = {}, maxFailures, timeout = DEFAULTS.timeout, maxMemory } = options
  return {
    capacity: detectCapacity({
      jobs: jobs === undefined ? undefined : parseInteger(jobs, '"jobs"', 1, MAX.jobs),
      cores: cores === undefined ? undefined : parseInteger(cores, '"capacity.cores"', 1, MAX.cores),
      memory: memory === undefined ? undefined : parseBytes(memory, '"capacity.memory"'),
    }),
    limits: {
      timeoutMs: parseDuration(timeout, '"timeout"'),
      idleTimeoutMs: null,
      maxMemoryBytes: maxMemory === undefined ? null : parseBytes(maxMemory, '"maxMemory"'),
      coreDumps: false,
    },
    maxFailures: parseInteger(maxFailures ?? Number.MAX_SAFE_INTEGER, '"maxFailures"', 1, Number.MAX_SAFE_INTEGER),
  }
}

/** What the planner needs of a job, with its override applied. */
export function checkJob(
  job: Job,
  position: number,
  overrides: Record<string, JobRequirements>,
): Plannable & { id: string } {
  if ((typeof job?.run === 'function') === (job?.module !== undefined)) {
    throw new UsageError(
      `The job at position ${position} must have either a "run" function or a "module". Give it one.`,
    )
  }
  const id = String(job.id ?? position)
  const where = `the job "${id}"`
  checkKeys(job, JOB_KEYS, where)
  if (job.module !== undefined && !Array.isArray(job.args ?? [])) {
    throw new UsageError(`"args" of ${where} is not a list. Put its arguments in an array.`)
  }
  const override = (Object.hasOwn(overrides, id) && overrides[id]) || {}
  checkKeys(override, ['resources', 'group', 'after'], `the override of ${where}`)
  const resources = { ...job.resources, ...override.resources }
  checkKeys(resources, RESOURCE_KEYS, `"resources" of ${where}`)
  for (const [key, range] of Object.entries(resources)) {
    if (typeof range === 'object' && (range?.min === undefined || range.max === undefined)) {
      throw new UsageError(`"${key}" of ${where} is neither an amount nor { min, max }. Give one of those.`)
    }
  }
  return {
    id,
    resources: resolveResources(resources, (key) => `"${key}" of ${where}`),
    group: override.group ?? job.group ?? null,
    after: [override.after ?? job.after ?? []].flat().map(String),
  }
}

export function checkOverrides(overrides: Record<string, JobRequirements>, jobs: { id: string }[]): void {
  const unused = new Set(Object.keys(overrides))
  for (const { id } of jobs) unused.delete(id)
  const [id] = unused
  if (id !== undefined)
    throw new UsageError(`"overrides" names "${id}", but there is no such job. Correct or remove it.`)
}

/** The absolute path of a module given as a path or a `file:` URL. */
export function moduleFile(module: string | URL): string {
  const name = String(module)
  const file = name.startsWith('file:') ? fileURLToPath(name) : resolve(name)
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new UsageError(`There is no module at ${file}. Give a path from the current folder, or a file: URL.`)
  }
  return file
}

/** The arguments of each of `isolatedMap`'s calls. */
export function callsOf(lists: readonly (readonly unknown[])[]): unknown[][] {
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
