// What the supervisor does only for a command: it has no reports of calls, and may share the user's terminal.
import { monotonicNow } from '../../cell/protocol.js'
import type { CellProcesses, HostEvent, ThreadStack } from '../../host/host.js'
import type { Inspector } from '../../host/inspector.js'
import { addonCalledIn } from '../../verdict/command-deadlock.js'
import type { ProcessFacts, Stop } from '../../verdict/process-facts.js'
import type { CommandWatcher } from '../supervisor/supervise.js'
import { Interrupts } from './interrupts.js'
import { Stillness } from './stillness.js'

/** After this much silence, an interrupt is taken as the question why nothing happens. */
const LONG_MS = 5000
/** The kernel counts a kill as it sends the signal. A large process may take this long to die of it. */
const DYING_MS = 10_000

export class CommandWatch implements CommandWatcher {
  readonly jsThreads: () => number[]
  readonly #inspector: Inspector
  readonly #seen: ProcessFacts
  readonly #stillness: Stillness
  readonly #interrupts: Interrupts | null
  /** The out-of-memory kills that are accounted for, and when those of other programs were last written off. */
  #kills: { count: number | null; at: number }
  #killsAtLastLook = 0

  constructor(
    inspector: Inspector,
    seen: ProcessFacts,
    { folder, attached, jsThreads }: { folder: string; attached: boolean; jsThreads: () => number[] },
  ) {
    this.jsThreads = jsThreads
    this.#inspector = inspector
    this.#seen = seen
    this.#stillness = new Stillness(inspector, folder, monotonicNow())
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
    if (stuck === null || seen.mainExit) return null
    seen.stuck = stuck.map(({ tid }) => tid)
    return { reason: 'deadlock' }
  }

  describe(pids: number[]): void {
    const inspector = this.#inspector
    this.#seen.waits = this.#stillness.threads(pids, inspector.channelsAmong(pids))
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
      .filter(({ tid, kind }) => js.includes(tid) && kind !== 'events')
      .filter(({ description }) => !description.startsWith('reading from /dev/'))
      .map((wait) => ({ tid: wait.tid, quietMs: Math.max(silentMs, this.#stillness.stillMs(wait, now)) }))
      .filter(({ quietMs }) => quietMs >= LONG_MS)
    const stacks = suspects.length > 0 ? await snapshot() : []
    const stuck = suspects.filter(({ tid }) => stacks.some((stack) => stack.tid === tid && addonCalledIn(stack)))
    if (stuck[0] === undefined) return false
    seen.stuck = stuck.map(({ tid }) => tid)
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
