// How the runner and a job talk through the shared folder. Each file appears whole, and names the job that it is from.

import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { orElse } from '../../../host/or-else.js'
import type { Cell } from '../../../model/cell.js'
import { codeOf } from '../../../model/errors.js'
import { writeAtomically } from '../../../record/write-atomically.js'
import type { ExecutorEvent } from '../executor.js'

/** What a job is to do. */
export interface Order {
  /** The submission's name and the job's number. */
  job: string
  cells: Cell[]
  /** By cell id, the numbers of the trials that have run already. */
  earlierTrials: Record<string, number[]>
  runFolder: string
  lanes: number
  keep: boolean
  /** When `--duration` is over, in milliseconds since 1970. */
  repeatUntil: number | null
  workMs: number
}

/** How a job ended: it did its work, or as much as its time allowed; or it could not. */
export type ClusterJobEnd = { state: 'done' } | { state: 'failed'; reason: string }

/** A job's messages are numbered from 0. The last has its ending. */
export interface JobMessage {
  job: string
  events: ExecutorEvent[]
  ending: ClusterJobEnd | null
}

export const ORDER_FILE = 'order.json'

export function jobFolder(submissionFolder: string, number: number | string): string {
  return join(submissionFolder, `job-${number}`)
}

/** Writes a file that another machine will read. */
export function writeShared(file: string, text: string): void {
  writeAtomically(file, text, { flush: true })
}

export function post(folder: string, number: number, message: JobMessage): void {
  writeShared(join(folder, `${number}.json`), JSON.stringify(message))
}

/** The messages of one job, each read once and in order. */
export class Mailbox {
  readonly #folder: string
  readonly #job: string
  #next = 0

  constructor(folder: string, job: string) {
    this.#folder = folder
    this.#job = job
  }

  /** Passes over the messages that an earlier runner has read, and so removed. */
  skipRead(): this {
    const numbers = this.#list().flatMap((name) => /^\d+(?=\.json$)/.exec(name) ?? [])
    this.#next = numbers.map(Number).sort((a, b) => a - b)[0] ?? 0
    return this
  }

  /** Anything that is not a message of this very job reads as that job's failure. */
  *take(): Generator<JobMessage> {
    // On NFS, listing a folder gets past the cached answer that a file does not exist.
    const names = new Set(this.#list())
    while (names.has(`${this.#next}.json`)) {
      const file = join(this.#folder, `${this.#next++}.json`)
      const text = readFileSync(file, 'utf8')
      const message = orElse<JobMessage | null>(null, () => JSON.parse(text))
      if (message?.job !== this.#job) {
        yield {
          job: this.#job,
          events: [],
          ending: { state: 'failed', reason: `has a stale or damaged file, ${file}` },
        }
        return
      }
      yield message
      rmSync(file, { force: true })
    }
  }

  #list(): string[] {
    try {
      return readdirSync(this.#folder)
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return []
      throw error
    }
  }
}
