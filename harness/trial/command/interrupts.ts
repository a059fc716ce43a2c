// Gets the user's signals to an attached command exactly once. The terminal and most CI jobs signal the whole process
// group, the command included, whereas `kill` and `docker stop` signal only the runner.
import { constants } from 'node:os'
import { isatty } from 'node:tty'
import { monotonicNow } from '../../cell/protocol.js'
import type { CellProcesses } from '../../host/host.js'
import { inherited } from '../../host/linux/inherited.js'
import { SYSTEM } from '../../host/system.js'

const INTERRUPTS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']
const OTHERS: NodeJS.Signals[] = [
  'SIGUSR1',
  'SIGUSR2',
  'SIGALRM',
  'SIGVTALRM',
  'SIGABRT',
  'SIGWINCH',
  'SIGURG',
  'SIGIO',
]

/** The signals that the runner takes on behalf of the command. */
export const PASSED_ON: NodeJS.Signals[] = SYSTEM.hasSignals
  ? [...INTERRUPTS, ...OTHERS]
  : ['SIGINT', 'SIGTERM', 'SIGHUP']

/** Whether a signal asks the command to end. One that was ignored from the start, as under `nohup`, does not. */
export function isInterrupt(signal: NodeJS.Signals): boolean {
  return INTERRUPTS.includes(signal) && !inherited().ignoredSignals.includes(constants.signals[signal])
}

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
  /** The signals that are no interrupts. The warden drops those that it has seen reach the command. */
  #others: { signal: NodeJS.Signals; at: number }[] = []
  #wake: (() => void) | null = null

  readonly #onSignal = (signal: NodeJS.Signals): void => {
    this.#endCalm()
    const at = monotonicNow()
    if (!isInterrupt(signal)) {
      this.#others.push({ signal, at })
      return
    }
    this.first ??= signal
    if (signal === this.#last.signal && at - this.#last.at < ECHO_MS) return
    this.#last = { signal, at }
    this.#pending = { signal, at }
  }

  constructor() {
    // With --jobs, every running trial listens.
    process.setMaxListeners(0)
    for (const signal of PASSED_ON) process.on(signal, this.#onSignal)
  }

  /** The warden keeps back a signal that came from outside to one of the command's processes. */
  noteHeld(isMain: boolean): void {
    this.#endCalm()
    this.#mainGotIt ||= isMain
    this.#pending ??= { signal: null, at: monotonicNow() }
  }

  /** Whether no signal waits. If so, `wake` is called when the next one comes. */
  isCalm(wake: () => void): boolean {
    const isCalm = this.first === null && this.#pending === null && this.#others.length === 0
    this.#wake = isCalm ? wake : null
    return isCalm
  }

  #endCalm(): void {
    this.#wake?.()
    this.#wake = null
  }

  isDue(now: number): boolean {
    // Any delivery lets the held signals through, so the others wait for a pending interrupt.
    const next = this.#pending ?? this.#others[0]
    return next !== undefined && now - next.at >= SETTLE_MS
  }

  /** Lets the signals through. Without tracing, it can only assume that those of the keyboard came from there. */
  deliver(cell: CellProcesses, traced: boolean): void {
    const due = this.#others.filter(({ at }) => monotonicNow() - at >= SETTLE_MS)
    for (const { signal } of this.#others.splice(0, due.length)) cell.deliver(signal)
    if (this.#pending === null) return
    const { signal } = this.#pending
    const isTyped = (signal === 'SIGINT' || signal === 'SIGQUIT') && [0, 1, 2].some(isatty)
    cell.deliver((traced ? this.#mainGotIt : isTyped) ? null : signal)
    this.#pending = null
    this.#mainGotIt = false
  }

  close(): void {
    for (const signal of PASSED_ON) process.off(signal, this.#onSignal)
  }
}
