// Looks at a command's threads once a second, to find deadlocks and to know how long it has been quiet.
import type { ThreadStack } from '../../host/host.js'
import type { Inspector, ThreadWait } from '../../host/inspector.js'
import { isAddonsKnot, type Knot, knotsAmong } from '../../verdict/command-deadlock.js'

/** A look reads every thread, and the command's own speed must not suffer. */
const LOOK_EVERY_MS = 1000

export class Stillness {
  readonly #inspector: Inspector
  readonly #folder: string
  #lookedAt: number
  /** For each thread, its count of context switches and when that was first seen. */
  #threads = new Map<number, { switches: string; since: number }>()
  #writes: { count: number; since: number }
  /** The knots at the last look. Within one look, a thread can wake another and end before it is read. */
  #knots = new Set<string>()
  /** Knots whose stacks showed no addon. They are not disturbed again. */
  #harmless = new Set<string>()

  constructor(inspector: Inspector, folder: string, now: number) {
    this.#inspector = inspector
    this.#folder = folder
    this.#lookedAt = now
    this.#writes = { count: 0, since: now }
  }

  /** For how long no process has written anything, to any file or pipe. */
  silentMs(pids: number[], now: number): number {
    const count = this.#inspector.writesBy(pids)
    if (count !== this.#writes.count) this.#writes = { count, since: now }
    return now - this.#writes.since
  }

  /** For how long a thread has not run. */
  stillMs({ tid, switches, kind }: ThreadWait, now: number): number {
    const known = this.#threads.get(tid)
    return kind !== 'running' && known?.switches === switches ? now - known.since : 0
  }

  threads(pids: number[], channels: ReadonlySet<number> = new Set()): ThreadWait[] {
    return this.#inspector.threadsOf({ pids, channels, folder: this.#folder, isCommand: true })
  }

  /** The threads that are proven never to run again, if there are any. Two looks between which none ran prove it. */
  async deadlock(pids: number[], now: number, snapshot: () => Promise<ThreadStack[]>): Promise<ThreadWait[] | null> {
    if (now - this.#lookedAt < LOOK_EVERY_MS) return null
    this.#lookedAt = now
    this.silentMs(pids, now)
    const threads = this.threads(pids)
    const still = new Set(threads.filter((thread) => this.stillMs(thread, now) > 0))
    const isSameThreads = threads.length === this.#threads.size
    const knots = knotsAmong(threads)
    this.#threads = new Map(
      threads.map((one) => [one.tid, { switches: one.switches, since: now - this.stillMs(one, now) }]),
    )

    if (isSameThreads && threads.length > 0 && still.size === threads.length) {
      const all = this.threads(pids, this.#inspector.channelsAmong(pids))
      const isDead = all.length === threads.length && all.every((one) => one.stuck && this.stillMs(one, now) > 0)
      if (isDead) return all
    }

    const lasting = knots.filter((knot) => this.#knots.has(keyOf(knot)))
    this.#knots = new Set(knots.map(keyOf))
    this.#harmless = new Set([...this.#harmless].filter((key) => this.#knots.has(key)))
    const proven = lasting.filter(
      (knot) => !this.#harmless.has(keyOf(knot)) && knot.threads.every((one) => still.has(one)),
    )
    if (proven.length === 0) return null
    const stacks = await snapshot()
    for (const knot of proven) this.#harmless.add(keyOf(knot))
    return proven.find((knot) => isAddonsKnot(knot, stacks))?.threads ?? null
  }
}

const keyOf = ({ threads }: Knot): string => threads.map(({ tid, lock }) => `${tid}:${lock}`).join()
