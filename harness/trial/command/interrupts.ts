// Gets the user's signals to an attached command exactly once. The terminal and most CI jobs signal the whole process
// group, the command included, whereas `kill` and `docker stop` signal only the runner.
import { isatty } from 'node:tty'
import { monotonicNow } from '../../cell/protocol.js'
import type { CellProcesses } from '../../host/host.js'
import { SYSTEM } from '../../host/system.js'

export const INTERRUPTS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP']
if (SYSTEM.hasSignals) INTERRUPTS.push('SIGQUIT')

/** A signal to the group reaches the runner and the warden within this time of each other. */
const SETTLE_MS = 50
/** npm and npx pass on a signal that the runner has already had from the terminal. */
const ECHO_MS = 1000

export class Interrupts {
  /** The first signal that the runner got. */
  first: NodeJS.Signals | null = null
  #pending: { signal: NodeJS.Signals | null; at: number } | null = null
  #last: { signal: NodeJS.Signals | null; at: number } = { signal: null, at: 0 }
  #mainGotIt = false

  readonly #onSignal = (signal: NodeJS.Signals): void => {
    const at = monotonicNow()
    this.first ??= signal
    if (signal === this.#last.signal && at - this.#last.at < ECHO_MS) return
    this.#last = { signal, at }
    this.#pending = { signal, at }
  }

  constructor() {
    // With --jobs, every running trial listens.
    process.setMaxListeners(0)
    for (const signal of INTERRUPTS) process.on(signal, this.#onSignal)
  }

  /** The warden keeps back a signal that came from outside to one of the command's processes. */
  noteHeld(isMain: boolean): void {
    this.#mainGotIt ||= isMain
    this.#pending ??= { signal: null, at: monotonicNow() }
  }

  isDue(now: number): boolean {
    return this.#pending !== null && now - this.#pending.at >= SETTLE_MS
  }

  /** Lets the signals through. Without tracing, it can only assume that those of the keyboard came from there. */
  deliver(cell: CellProcesses, traced: boolean): void {
    const signal = this.#pending?.signal ?? null
    const isTyped = (signal === 'SIGINT' || signal === 'SIGQUIT') && [0, 1, 2].some(isatty)
    cell.deliver((traced ? this.#mainGotIt : isTyped) ? null : signal)
    this.#pending = null
    this.#mainGotIt = false
  }

  close(): void {
    for (const signal of INTERRUPTS) process.off(signal, this.#onSignal)
  }
}
