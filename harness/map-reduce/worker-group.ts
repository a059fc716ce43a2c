import pTimeout from 'p-timeout'
import type { Reply, WorkerRequest } from './protocol.js'
import type { Member } from './start-workers.js'

/** How long a worker that was told to stop, or killed, is waited for. A thread in native code cannot be killed. */
const GRACE_MS = 10_000

/** Workers that live and die together: one death may leave shared memory half written, so it ends them all. */
export class WorkerGroup {
  readonly #members: Member[]
  readonly #waiting = new Map<number, { resolve: (reply: Reply) => void; reject: (reason: unknown) => void }>()
  #failure: { reason: unknown; reported: boolean } | null = null
  #stopping = false

  constructor(members: Member[]) {
    this.#members = members
    members.forEach((member, worker) => {
      member.events.on('message', (message: Reply | null) => {
        if (message?.mapReduce === undefined) return
        this.#waiting.get(worker)?.resolve(message)
        this.#waiting.delete(worker)
      })
      member.ended.then((how) => {
        if (how === null && this.#stopping) return
        const when = this.#stopping ? ' while stopping' : ''
        this.fail(new Error(`Map/reduce worker ${worker} ${how ?? 'exited with code 0'}${when}.`))
      })
    })
  }

  /** Runs `task` once for each worker, at once. Idle workers do not keep this process alive. */
  async each<T>(task: (worker: number) => Promise<T>, limit: { ms: number; message: string }): Promise<T[]> {
    try {
      this.#hold(true)
      const tasks = Promise.all(this.#members.map((_, worker) => task(worker)))
      const fallback = () => {
        this.fail(new Error(limit.message))
        return tasks
      }
      return await pTimeout(tasks, { milliseconds: limit.ms, fallback })
    } finally {
      this.#hold(false)
    }
  }

  /** Rejects only if the group has failed. A request that cannot be cloned is answered with that error. */
  ask(worker: number, request: WorkerRequest): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#report())
      try {
        this.#members[worker]?.send(request)
        this.#waiting.set(worker, { resolve, reject })
      } catch (error) {
        resolve({ mapReduce: 'threw', error })
      }
    })
  }

  /** Kills every worker. What is under way, and whatever is asked later, rejects with the first reason given. */
  fail(reason: unknown): void {
    if (this.#failure) return
    this.#failure = { reason, reported: false }
    for (const member of this.#members) member.kill()
    for (const { reject } of this.#waiting.values()) reject(this.#report())
    this.#waiting.clear()
  }

  /** Ends the workers and waits for them. Rejects with a failure that no request has reported. */
  async stop(): Promise<void> {
    this.#stopping = true
    if (!this.#failure) {
      for (const member of this.#members) member.send('stop')
      if (!(await this.#ended())) this.fail(new Error(`A map/reduce worker did not stop within ${GRACE_MS} ms.`))
    }
    await this.#ended()
    if (this.#failure?.reported === false) throw this.#report()
  }

  async #ended(): Promise<boolean> {
    const all = Promise.all(this.#members.map((member) => member.ended))
    return (await pTimeout(all, { milliseconds: GRACE_MS, message: false })) !== undefined
  }

  #report(): unknown {
    if (this.#failure) this.#failure.reported = true
    return this.#failure?.reason
  }

  #hold(held: boolean): void {
    for (const member of this.#members) member.hold(held)
  }
}
