// What the supervisor does only for a command: it has no reports of calls, and may share the user's terminal.
import { monotonicNow } from '../../cell/protocol.js'
import type { CellProcesses, HostEvent, ThreadStack } from '../../host/host.js'
import type { Inspector, ThreadWait } from '../../host/inspector.js'
import type { Waiting } from '../../model/events.js'
import { addonCalledIn } from '../../verdict/command-deadlock.js'
import type { Accepts } from '../../verdict/command-hangs.js'
import { waitingState } from '../../verdict/command-hangs.js'
import type { ProcessFacts, Stop } from '../../verdict/process-facts.js'
import type { CommandWatcher } from '../supervisor/supervise.js'
import { IdleTracker } from './idle-tracker.js'
import { Interrupts } from './interrupts.js'
import { awaitsItsUser, lookAtWait, noteWaits } from './waiting.js'

/** After this much silence, an interrupt is taken as the question why nothing happens. */
const LONG_MS = 5000
/** After this much, a command is told of even if what holds it may end by itself. */
const VERY_LONG_MS = 30_000
/** After this much, an unattended command that is known to be held is given up. */
const HOPELESS_MS = 15_000
/** The kernel counts a kill as it sends the signal. A large process may take this long to die of it. */
const DYING_MS = 10_000
/** Such a thread may be waiting for the very interrupt that has come. */
const AWAITING_THE_USER: ThreadWait['kind'][] = ['events', 'device', 'signal']

interface WatchOptions {
  folder: string
  attached: boolean
  unattended?: boolean
  jsThreads: () => number[]
  /** Hears once what the command is waiting for, while it still runs. */
  tell: (waiting: Waiting) => void
}

export class CommandWatch implements CommandWatcher {
  readonly jsThreads: () => number[]
  readonly #inspector: Inspector
  readonly #seen: ProcessFacts
  readonly #idle: IdleTracker
  readonly #interrupts: Interrupts | null
  /** The out-of-memory kills that are accounted for, and when those of other programs were last written off. */
  #kills: { count: number | null; at: number }
  #killsAtLastLook = 0
  readonly #tell: WatchOptions['tell']
  readonly #folder: string
  readonly #isUnattended: boolean
  #told: Waiting | null = null
  /** How long the command must have been idle for the next look at what holds it. */
  #nextLookMs = LONG_MS
  /** When the requests that wait for Node's pool were last counted, what they were, and those that stacks have cleared. */
  #queues = { at: monotonicNow(), last: '', judged: new Set<string>() }
  /** The waits on which a verdict rests. A later look could catch these threads just woken for their stacks. */
  #stuck: ThreadWait[] = []

  constructor(inspector: Inspector, seen: ProcessFacts, options: WatchOptions) {
    const { folder, attached, unattended = false, jsThreads, tell } = options
    this.#isUnattended = unattended
    this.jsThreads = jsThreads
    this.#tell = tell
    this.#folder = folder
    this.#inspector = inspector
    this.#seen = seen
    this.#idle = new IdleTracker(inspector, folder, monotonicNow(), attached)
    this.#interrupts = attached ? new Interrupts() : null
    this.#kills = { count: inspector.outOfMemoryKills(), at: monotonicNow() }
    if (this.#kills.count !== null) seen.killedForMemory = new Set()
  }

  note(event: HostEvent): void {
    if (event.event === 'held') this.#interrupts?.noteHeld(event.pid === this.#seen.mainPid)
    if (event.event !== 'exit' || event.signal !== 'SIGKILL' || this.#kills.count === null) return
    if ((this.#inspector.outOfMemoryKills() ?? 0) <= this.#kills.count) return
    this.#kills.count++
    this.#seen.killedForMemory?.add(event.pid)
  }

  async check(cell: CellProcesses, pids: number[], now: number): Promise<Stop | null> {
    const seen = this.#seen
    const snapshot = async (): Promise<ThreadStack[]> => (seen.traced ? cell.snapshot([], '') : [])
    this.#forgetOthersKills(now)
    if (this.#interrupts?.isDue(now)) {
      const signal = seen.interrupt === null ? this.#interrupts.first : null
      if (signal !== null && (await this.#isHungAtInterrupt(signal, pids, now, snapshot)))
        return { reason: 'interrupted' }
      if (signal !== null) await this.#noteWaitAtInterrupt(pids, now, snapshot)
      this.#interrupts.deliver(cell, seen.traced)
    }
    // What outlives the main process holds nothing up.
    const stuck = seen.mainExit ? null : await this.#idle.deadlock(pids, now, snapshot)
    if (seen.mainExit) return null
    if (stuck === null) {
      if (seen.interrupt || !(this.#interrupts || this.#isUnattended)) return null
      // It has moved on, so what held it was no hang.
      if (this.#isUnattended && this.#told?.reason === 'held' && this.#idle.idleMs === 0) this.#told = null
      if (!this.#told) await this.#tellOfLongWait(pids, now, snapshot)
      return this.#isUnattended && this.#told && this.#idle.idleMs >= HOPELESS_MS ? { reason: 'interrupted' } : null
    }
    this.#noteStuck(stuck)
    return { reason: 'deadlock' }
  }

  isBusy(wake: () => void): boolean {
    return this.#idle.isBusy && (this.#interrupts?.isCalm(wake) ?? true)
  }

  describe(pids: number[]): void {
    const waits = this.#idle
      .threads(pids, this.#inspector.channelsAmong(pids))
      .map((wait) => this.#stuck.find(({ tid }) => tid === wait.tid) ?? wait)
    noteWaits(this.#inspector, this.#seen, waits, this.#folder)
    this.#seen.idleMs = this.#idle.idleMs
  }

  close(): void {
    const signal = this.#interrupts?.first
    if (signal) this.#seen.interrupt ??= { signal, quietMs: null }
    this.#interrupts?.close()
  }

  #noteStuck(waits: ThreadWait[]): void {
    this.#stuck = waits
    this.#seen.stuck = waits.map(({ tid }) => tid)
  }

  async #tellOfLongWait(pids: number[], now: number, snapshot: () => Promise<ThreadStack[]>): Promise<void> {
    const { idleMs, allWaitingMs } = this.#idle
    if (idleMs === 0) this.#nextLookMs = LONG_MS
    if (idleMs >= this.#nextLookMs && !this.#inspector.anyRunning(pids)) {
      this.#nextLookMs = idleMs < VERY_LONG_MS ? Math.min(VERY_LONG_MS, 2 * idleMs) : 2 * idleMs
      this.#told = await this.#look(pids, now, idleMs >= VERY_LONG_MS ? 'any' : 'clear', snapshot)
    } else if (this.#isQueueStuck(now)) this.#told = await this.#look(pids, now, 'pool', snapshot)
    if (this.#told === null && allWaitingMs >= LONG_MS) {
      this.describe(pids)
      this.#told = { reason: 'signal', state: waitingState(this.#seen) }
    }
    // One that is about to be given up needs no advice on how to end it.
    if (this.#told && !(this.#isUnattended && idleMs > 0)) this.#tell(this.#told)
  }

  /** A runner may redraw its progress while a pool is starved. So this asks if the same requests have long been waiting. */
  #isQueueStuck(now: number): boolean {
    const queues = this.#queues
    if (now - queues.at < LONG_MS) return false
    const threads = this.#idle.lastSeen
    const isCalm = (pid: number): boolean => !threads.some((one) => one.pid === pid && one.kind === 'running')
    const key = threads
      .filter(({ pid, kind }) => kind === 'events' && isCalm(pid))
      .map((wait) => [wait.tid, this.#inspector.requestsOf(wait)])
      .filter(([, count]) => count !== 0)
      .join(' ')
    const isStuck = key !== '' && key === queues.last && !queues.judged.has(key)
    Object.assign(queues, { at: now, last: key })
    if (isStuck) queues.judged.add(key)
    return isStuck
  }

  #look(
    pids: number[],
    now: number,
    accepts: Accepts,
    snapshot: () => Promise<ThreadStack[]>,
  ): Promise<Waiting | null> {
    // An earlier look has woken the threads of a starved pool, which then went back to their waits.
    const stillMs = this.#told?.reason === 'pool' ? 0 : LONG_MS / 2
    const waits = this.#idle
      .threads(pids, this.#inspector.channelsAmong(pids))
      .map((wait) => ({ ...wait, isStill: wait.kind !== 'running' && this.#idle.stillMs(wait, now) >= stillMs }))
    return lookAtWait(this.#inspector, { folder: this.#folder, waits, accepts, snapshot })
  }

  /** Says again what held the command, unless it was at work or was waiting for its user. */
  async #noteWaitAtInterrupt(pids: number[], now: number, snapshot: () => Promise<ThreadStack[]>): Promise<void> {
    const seen = this.#seen
    if (seen.interrupt === null || seen.mainExit || now - seen.startedAt < LONG_MS) return
    const isIdle = this.#idle.idleMs >= LONG_MS
    if (awaitsItsUser(this.#inspector, seen)) seen.interrupt.quietMs = null
    else if (isIdle) seen.interrupt.quietMs = this.#idle.idleMs
    if (!isIdle && seen.requests.size === 0) return
    const state = (await this.#look(pids, now, isIdle ? 'any' : 'pool', snapshot))?.state
    if (state) seen.interrupt.state = state
  }

  /** Whether a thread that runs JavaScript has long been inside an addon. Anything else gets the signal undisturbed. */
  async #isHungAtInterrupt(
    signal: string,
    pids: number[],
    now: number,
    snapshot: () => Promise<ThreadStack[]>,
  ): Promise<boolean> {
    const seen = this.#seen
    const silentMs = this.#idle.silentMs(pids, now)
    seen.interrupt = { signal, quietMs: silentMs >= LONG_MS ? silentMs : null }
    if (now - seen.startedAt < LONG_MS) return false
    this.describe(pids)
    const js = this.jsThreads()
    // A runner may redraw its progress while a worker is stuck, so a thread that has long been blocked counts too.
    const suspects = seen.waits
      .filter(({ tid, kind }) => js.includes(tid) && !AWAITING_THE_USER.includes(kind))
      .map((wait) => ({ ...wait, quietMs: Math.max(silentMs, this.#idle.stillMs(wait, now)) }))
      .filter(({ quietMs }) => quietMs >= LONG_MS)
    const stacks = suspects.length > 0 ? await snapshot() : []
    const stuck = suspects.filter(({ tid }) => stacks.some((stack) => stack.tid === tid && addonCalledIn(stack)))
    if (stuck[0] === undefined) return false
    this.#noteStuck(stuck)
    seen.interrupt.quietMs = stuck[0].quietMs
    return true
  }

  /** A kill that no exit of ours has followed struck some other program. */
  #forgetOthersKills(now: number): void {
    if (now - this.#kills.at < DYING_MS || this.#kills.count === null) return
    const count = this.#inspector.outOfMemoryKills() ?? this.#kills.count
    this.#kills = { count: Math.max(this.#kills.count, this.#killsAtLastLook), at: now }
    this.#killsAtLastLook = count
  }
}
