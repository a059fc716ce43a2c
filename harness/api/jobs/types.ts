import type { ByteSize, Duration, ResourcesConfig } from '../../model/config.js'
import type { Outcome } from '../../model/outcome.js'
import type { Stack } from '../../model/stack.js'

export interface JobRequirements {
  /** By default one core, and no memory or load. */
  resources?: ResourcesConfig
  /** Jobs in one group never overlap. */
  group?: string
  /** Ids of jobs that must pass first. If one does not, this job is skipped. */
  after?: string | string[]
}

/** What a job got. */
export interface JobContext {
  cores: number
  /** In bytes; 0 if it asked for none. */
  memory: number
  /** Aborts when the run's `signal` does. */
  signal: AbortSignal
}

/** A function to call in this process, or a module whose default export is called in a process of its own. */
export type Job<T = unknown> = JobRequirements & {
  /** By default its position, from `'0'`. */
  id?: string
} & (
    | { run(context: JobContext): T | Promise<T>; module?: never }
    | { module: string | URL; args?: unknown[]; run?: never }
  )

interface JobFacts {
  id: string
  /** Null if the job never started. */
  granted: { cores: number; memory: number } | null
  /** ISO 8601, or null if the job never started. */
  startedAt: string | null
  durationMs: number
  /** The rest is about a module's process. Output is kept as head and tail. */
  signal: string | null
  exitCode: number | null
  stdout: string
  stderr: string
  stacks: Stack[]
}

export type JobResult<T = unknown> = JobFacts &
  (
    | { ok: true; outcome: 'passed'; value: T; message: null; error: undefined }
    | {
        ok: false
        outcome: Exclude<Outcome, 'passed'>
        value: undefined
        /** What went wrong, or why the job was skipped. */
        message: string
        /** What a function threw. For a module, the text of the error's stack, if there is one. */
        error: unknown
      }
  )

export interface RunJobsOptions<T = unknown> {
  /** How many jobs may run at once. By default, one for each core. */
  jobs?: number
  /** Replaces what the machine is found to have. */
  capacity?: { cores?: number; memory?: ByteSize }
  /** Replaces parts of the requirements of jobs, by id. */
  overrides?: Record<string, JobRequirements>
  /** Once this many have failed, running jobs finish and the rest are skipped. */
  maxFailures?: number
  /** Kills the processes of running modules, tells running functions, and skips the rest. */
  signal?: AbortSignal
  /** Called as each job ends or is skipped. */
  onResult?: (result: JobResult<T>) => void
  /** False leaves SIGUSR1 to Node, which opens its inspector. By default it prints what is waiting, running and done. */
  handleSigusr1?: boolean
  /** When a module's process is killed. By default after 60 s. */
  timeout?: Duration
  /** For a module's process and its descendants together. */
  maxMemory?: ByteSize
  /** Added to the environment of a module's process. */
  env?: Record<string, string>
}

export type IsolatedMapOptions<T = unknown> = Omit<RunJobsOptions<T>, 'overrides'> & Pick<JobRequirements, 'resources'>
