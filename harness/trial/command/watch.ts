// What the supervisor does only for a command: it has no reports of calls, and may share the user's terminal.
import { monotonicNow } from '../../cell/protocol.js'
import type { CellProcesses, HostEvent, ThreadStack } from '../../host/host.js'
import type { Inspector, ThreadWait } from '../../host/inspector.js'
import { addonCalledIn } from '../../verdict/command-deadlock.js'
import { waitingState } from '../../verdict/command-hangs.js'
import type { ProcessFacts, Stop } from '../../verdict/process-facts.js'
import type { CommandWatcher } from '../supervisor/supervise.js'
import { Interrupts } from './interrupts.js'
import { Stillness } from './stillness.js'

/** After this much silence, an interrupt is taken as the question why nothing happens. */
const LONG_MS = 5000
/** The kernel counts a kill as it sends the signal. A large process may take this long to die of it. */
const DYING_MS = 10_000
/** Such a thread may be waiting for the very interrupt that has come. */
const AWAITING_THE_USER: ThreadWait['kind'][] = ['events', 'device', 'signal']

interface WatchOptions {
  folder: string
  attached: boolean
  jsThreads: () => number[]
  /** Hears once what the command is waiting for, while it still runs. */
  tell: (state: string | null) => void
}

export class CommandWatch implements CommandWatcher {
  readonly jsThreads: () => number[]
  readonly #inspector: Inspector
  readonly #seen: ProcessFacts
  readonly #stillness: Stillness
  readonly #interrupts: Interrupts | null
  /** The out-of-memory kills that are accounted for, and when those of other programs were last written off. */
  #kills: { count: number | null; at: number }
  #killsAtLastLook = 0
  readonly #tell: WatchOptions['tell']
  #hasTold = false
  /** The waits on which a verdict rests. A later look could catch these threads just woken for their stacks. */
  #stuck: ThreadWait[] = []

  constructor(inspector: Inspector, seen: ProcessFacts, { folder, attached, jsThreads, tell }: WatchOptions) {
    this.jsThreads = jsThreads
    this.#tell = tell
    this.#inspector = inspector
    this.#seen = seen
    this.#stillness = new Stillness(inspector, folder, monotonicNow(), attached)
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
      this.#interrupts.deliver(cell, seen.traced)
    }
    // What outlives the main process holds nothing up.
    const stuck = seen.mainExit ? null : await this.#stillness.deadlock(pids, now, snapshot)
    if (seen.mainExit) return null
    if (stuck === null) {
      this.#tellOfLongWait(pids)
      return null
    }
    this.#noteStuck(stuck)
    return { reason: 'deadlock' }
  }

  describe(pids: number[]): void {
    const inspector = this.#inspector
    this.#seen.waits = this.#stillness
      .threads(pids, inspector.channelsAmong(pids))
      .map((wait) => this.#stuck.find(({ tid }) => tid === wait.tid) ?? wait)
    this.#seen.processes = pids.map((pid) => ({
      pid,
      command: inspector.commandOf(pid),
      holders: this.#seen.waits.filter((wait) => wait.pid === pid && wait.tid === pid).flatMap(inspector.holdersOf),
    }))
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

  #tellOfLongWait(pids: number[]): void {
    if (this.#hasTold || this.#stillness.allWaitingMs < LONG_MS) return
    this.#hasTold = true
    this.describe(pids)
    this.#tell(waitingState(this.#seen))
  }

  /** Whether a thread that runs JavaScript has long been inside an addon. Anything else gets the signal undisturbed. */
  async #isHungAtInterrupt(
    signal: string,
    pids: number[],
    now: number,
    snapshot: () => Promise<ThreadStack[]>,
  ): Promise<boolean> {
    const seen = this.#seen
    const silentMs = this.#stillness.silentMs(pids, now)
    seen.interrupt = { signal, quietMs: silentMs >= LONG_MS ? silentMs : null }
    if (now - seen.startedAt < LONG_MS) return false
    this.describe(pids)
    const js = this.jsThreads()
    // A runner may redraw its progress while a worker is stuck, so a thread that has long been blocked counts too.
    const suspects = seen.waits
      .filter(({ tid, kind }) => js.includes(tid) && !AWAITING_THE_USER.includes(kind))
      .map((wait) => ({ ...wait, quietMs: Math.max(silentMs, this.#stillness.stillMs(wait, now)) }))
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
