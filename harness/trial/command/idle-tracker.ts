// Looks at a command once a second, to find deadlocks and to know how long it has been quiet.
import type { ThreadStack } from '../../host/host.js'
import type { Inspector, ThreadWait } from '../../host/inspector.js'
import { isAddonsKnot, type Knot, knotsAmong, stillWaiting } from '../../verdict/command-deadlock.js'

const LOOK_EVERY_MS = 1000
/** Of one core. Timers and V8's own housekeeping take less. */
const IDLE_SHARE = 0.1
/**
 * Reading every thread would slow a command that takes this much of a core, so its threads are read less often. A
 * starved pool must still be seen to stand for half of the five seconds after which it is looked at.
 */
const BUSY = { share: 0.5, readEveryMs: 2000 }

export class IdleTracker {
  readonly #inspector: Inspector
  readonly #folder: string
  readonly #takesSignals: boolean
  #lookedAt: number
  #readAt: number
  /** For each thread, its count of context switches and when that was first seen. */
  #threads = new Map<number, { switches: string; since: number }>()
  #writes: { count: number; since: number }
  /** The knots at the last look. Within one look, a thread can wake another and end before it is read. */
  #knots = new Set<string>()
  /** Knots whose stacks showed no addon. They are not disturbed again. */
  #harmless = new Set<string>()
  /** A knot whose stacks showed an addon. Taking them woke its threads, which have yet to be seen back in their waits. */
  #suspect: Knot | null = null
  /** For how long, at the last look, every thread had been waiting for another. */
  allWaitingMs = 0
  /** For how long, at the last look, the command had written no data and had hardly run. */
  idleMs = 0
  /** Whether, at the last look, it had been taking much of a core. */
  isBusy = false
  /** The threads at the last look. */
  lastSeen: ThreadWait[] = []
  #work = { cpuMs: 0, output: 0 }

  /** `takesSignals` is set for a command to which its user can send a signal. */
  constructor(inspector: Inspector, folder: string, now: number, takesSignals: boolean) {
    this.#takesSignals = takesSignals
    this.#inspector = inspector
    this.#folder = folder
    this.#lookedAt = now
    this.#readAt = now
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
    if (now - this.#lookedAt < LOOK_EVERY_MS) return this.#confirmed(pids)
    const confirmed = this.#confirmed(pids)
    if (confirmed) return confirmed
    this.#suspect = null
    const { share, hasWritten } = this.#workSinceLastLook(pids, now)
    this.idleMs = !hasWritten && Math.abs(share) < IDLE_SHARE ? this.idleMs + now - this.#lookedAt : 0
    this.#lookedAt = now
    this.silentMs(pids, now)
    this.isBusy = share >= BUSY.share
    if (this.isBusy && now - this.#readAt < BUSY.readEveryMs) {
      this.allWaitingMs = 0
      return null
    }
    this.#readAt = now
    const threads = this.threads(pids)
    this.lastSeen = threads
    const still = new Set(threads.filter((thread) => this.stillMs(thread, now) > 0))
    const isSameThreads = threads.length === this.#threads.size
    const knots = knotsAmong(threads)
    this.#threads = new Map(
      threads.map((one) => [one.tid, { switches: one.switches, since: now - this.stillMs(one, now) }]),
    )

    const all = isSameThreads && still.size === threads.length ? this.#allWaiting(pids, threads.length, now) : null
    if (all && !this.#takesSignals) return all
    this.allWaitingMs = all ? Math.min(...all.map((one) => this.stillMs(one, now))) : 0

    const proven = knots.filter((knot) => this.#knots.has(keyOf(knot)) && knot.threads.every((one) => still.has(one)))
    if (all) proven.push({ kind: 'command', threads: all })
    this.#knots = new Set([...knots, { kind: 'command' as const, threads }].map(keyOf))
    this.#harmless = new Set([...this.#harmless].filter((key) => this.#knots.has(key)))
    const unjudged = proven.filter((knot) => !this.#harmless.has(keyOf(knot)))
    if (unjudged.length === 0) return null
    const listening = (all ?? []).filter((one) => this.#inspector.listensForSignals(one)).map(({ pid }) => pid)
    const stacks = await snapshot()
    this.#suspect = unjudged.find((knot) => isAddonsKnot(knot, stacks, listening)) ?? null
    // On a busy machine a thread may not stop in time for its stack. Its knot is then judged again.
    const isSeen = ({ pid, tid }: ThreadWait): boolean =>
      stacks.some((stack) => stack.tid === tid) || !stacks.some((stack) => stack.pid === pid)
    if (this.#suspect === null)
      for (const knot of unjudged) if (knot.threads.every(isSeen)) this.#harmless.add(keyOf(knot))
    return null
  }

  #workSinceLastLook(pids: number[], now: number): { share: number; hasWritten: boolean } {
    const [before, work] = [this.#work, this.#inspector.workOf(pids)]
    this.#work = work
    return { share: (work.cpuMs - before.cpuMs) / (now - this.#lookedAt), hasWritten: work.output !== before.output }
  }

  /** All `count` threads, if each has been waiting for another of them since the last look. */
  #allWaiting(pids: number[], count: number, now: number): ThreadWait[] | null {
    const all = this.threads(pids, this.#inspector.channelsAmong(pids))
    return count > 0 && all.length === count && all.every((one) => one.stuck && this.stillMs(one, now) > 0) ? all : null
  }

  #confirmed(pids: number[]): ThreadWait[] | null {
    if (this.#suspect === null) return null
    const channels = this.#suspect.kind === 'command' ? this.#inspector.channelsAmong(pids) : undefined
    return stillWaiting(this.#suspect, this.threads(pids, channels))
  }
}

const keyOf = ({ kind, threads }: Knot): string => `${kind} ${threads.map(({ tid, lock }) => `${tid}:${lock}`)}`
