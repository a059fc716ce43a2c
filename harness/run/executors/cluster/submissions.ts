import { randomBytes } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { distFile } from '../../../host/paths.js'
import { messageOf } from '../../../model/errors.js'
import { recording } from '../../../record/write.js'
import { takeSecrets } from './job-secrets.js'
import { jobFolder, Mailbox, ORDER_FILE, type Order, writeShared } from './mailbox.js'
import type { JobResources, Queue, Submission } from './queue.js'
import { jobScript } from './script.js'

/** A job that the scheduler has accepted. */
export interface Accepted {
  id: string
  submission: Submission
  mailbox: Mailbox
  log: string
}

/** There while some job of a submission may be in the queue, so that a resumed run can cancel what a killed one left. */
const LIVE_FILE = 'live.json'
const LEAVING_MS = 10_000

/** The submissions of one run. Each has a new folder, so no job ever finds the files of another. */
export class Submissions {
  readonly #queue: Queue
  readonly #root: string
  readonly #live = new Set<Submission>()
  readonly #ended = new Set<string>()

  constructor(queue: Queue, runFolder: string) {
    this.#queue = queue
    this.#root = join(runFolder, 'cluster')
    recording(this.#root, () => mkdirSync(this.#root, { recursive: true }))
    for (const name of readdirSync(this.#root)) {
      const file = join(this.#root, name, LIVE_FILE)
      if (existsSync(file)) this.#live.add({ name, ids: JSON.parse(readFileSync(file, 'utf8')) })
    }
  }

  /** Yields a job for each order in turn. All its files are written first, which proves that the folder is writable. */
  async *submit(orders: Omit<Order, 'job'>[], resources: JobResources, extraArgs: string[]): AsyncGenerator<Accepted> {
    // Some versions of PBS allow 15 characters.
    const submission: Submission = { name: `isomx${randomBytes(5).toString('hex')}`, ids: [] }
    const { name, ids } = submission
    const folder = join(this.#root, name)
    const remember = () => recording(folder, () => writeShared(join(folder, LIVE_FILE), JSON.stringify(ids)))
    const { orders: masked, env } = takeSecrets(orders)
    recording(folder, () => {
      for (const [number, order] of masked.entries()) {
        mkdirSync(jobFolder(folder, number), { recursive: true })
        writeShared(join(jobFolder(folder, number), ORDER_FILE), JSON.stringify({ ...order, job: `${name}/${number}` }))
      }
    })
    // Before submitting, because a scheduler may accept a job and then fail to answer.
    remember()
    this.#live.add(submission)
    const command = { node: process.execPath, entry: distFile('cluster-job.js'), folder, cwd: process.cwd() }
    const writeScript = (label: string, number: string): string => {
      recording(folder, () => writeFileSync(join(folder, `job-${label}.sh`), jobScript(command, number)))
      return `job-${label}.sh`
    }
    for await (const id of this.#queue.submit({
      name,
      folder,
      writeScript,
      count: orders.length,
      resources,
      extraArgs,
      env,
    })) {
      const number = ids.push(id) - 1
      remember()
      const mailbox = new Mailbox(jobFolder(folder, number), `${name}/${number}`)
      yield { id, submission, mailbox, log: `${jobFolder(folder, number)}.log` }
    }
  }

  /** The mailboxes of the jobs that may still be in the queue. At the start, these are what a killed runner left. */
  leftovers(): Mailbox[] {
    return [...this.#live].flatMap(({ name, ids }) =>
      ids.map((_, number) => new Mailbox(jobFolder(join(this.#root, name), number), `${name}/${number}`)),
    )
  }

  /** Notes that a job is ending by itself, and needs no cancelling. */
  ended({ id, submission }: Accepted): void {
    this.#ended.add(`${submission.name} ${id}`)
    if (submission.ids.every((other) => this.#ended.has(`${submission.name} ${other}`))) this.#forget(submission)
  }

  /** Cancels whatever is left, and waits a little for it to leave the queue. Returns what went wrong. */
  async cancelAll(): Promise<string[]> {
    const problems: string[] = []
    const cancelled: Submission[] = []
    for (const submission of this.#live) {
      try {
        await this.#queue.cancel(submission)
        cancelled.push(submission)
        this.#forget(submission)
      } catch (error) {
        const { name, ids } = submission
        if (ids.length > 0)
          problems.push(`Could not cancel the jobs named ${name}; cancel them yourself. ${messageOf(error)}`)
      }
    }
    const deadline = performance.now() + LEAVING_MS
    for (let pause = 250; cancelled.length > 0 && performance.now() < deadline; pause *= 1.5) {
      if (!(await this.#queue.active(cancelled).catch(() => null))?.size) break
      await sleep(pause)
    }
    return problems
  }

  #forget(submission: Submission): void {
    this.#live.delete(submission)
    rmSync(join(this.#root, submission.name, LIVE_FILE), { force: true })
  }
}
