import { execa } from 'execa'
import { HarnessError } from '../../../model/errors.js'

/** What each job of a submission asks for. */
export interface JobResources {
  cores: number
  memoryBytes: number
  wallTimeMs: number
}

export interface SubmitRequest {
  /** Letters and digits that no other submission has. Job ids are used again, so a job is ours only by this name. */
  name: string
  /** Holds the scripts and logs. It is the working folder of the scheduler's command. */
  folder: string
  /** Writes a job script and returns its file name. `number` is how the script learns which job it is, in shell. */
  writeScript(label: string, number: string): string
  /** How many jobs to start. They are numbered from 0. */
  count: number
  resources: JobResources
  /** The user's own arguments, which come last so that they win. */
  extraArgs: string[]
  /** Added to the environment that the jobs inherit. */
  env: Record<string, string>
}

/** Jobs that were submitted together. `ids[n]` is that of job number n. */
export interface Submission {
  name: string
  ids: string[]
}

/** A cluster's scheduler. Each method rejects with the scheduler's own message. */
export interface Queue {
  /** Whether the memory that a job asks for may also limit what each process maps. See data-limit.ts. */
  limitsMappedData: boolean
  /** Yields the jobs' ids in order, as they are accepted. */
  submit(request: SubmitRequest): AsyncIterable<string>
  /** The ids of the jobs that still wait or run, by one query. */
  active(submissions: Submission[]): Promise<Set<string>>
  cancel(submission: Submission): Promise<void>
}

const COMMAND_TIMEOUT_MS = 120_000

/** Runs one of the scheduler's commands and returns its stdout. */
export async function ask(
  program: string,
  args: string[],
  { cwd, okCodes = [0], env }: { cwd?: string; okCodes?: number[]; env?: NodeJS.ProcessEnv } = {},
): Promise<string> {
  const { exitCode, code, stdout, all, shortMessage } = await execa(program, args, {
    cwd,
    env,
    all: true,
    reject: false,
    stdin: 'ignore',
    timeout: COMMAND_TIMEOUT_MS,
    // Out of reach of Ctrl-C, which could otherwise cut a submission short and lose the id of a job to cancel.
    detached: true,
  })
  if (exitCode !== undefined && okCodes.includes(exitCode)) return stdout
  if (code === 'ENOENT') {
    throw new HarnessError(`${program} is not on PATH. Run this on a host of the cluster, or use --executor local.`)
  }
  // Some schedulers complain on stdout.
  throw new HarnessError(`${program} failed: ${all?.trim() || shortMessage}`)
}

export function mebibytes(bytes: number): number {
  return Math.ceil(bytes / 2 ** 20)
}

export function minutes(ms: number): number {
  return Math.ceil(ms / 60_000)
}
