import { constants } from 'node:os'
import type { CellResult, RunResult } from '../model/result.js'

/** How a run ended, apart from its cells. */
export interface RunEnd {
  /** The name of the signal that stopped it. */
  signal: string | null
  /** Whether the harness or its environment failed outside any trial. */
  broken: boolean
  complete: boolean
}

export function exitCodeOf(cells: CellResult[], { signal, broken, complete }: RunEnd): number {
  if (signal !== null) return 128 + constants.signals[signal as NodeJS.Signals]
  if (broken || cells.some((cell) => cell.outcome === 'harness-error' || cell.trials.outcomes['harness-error']))
    return 4
  if (complete && cells.every((cell) => cell.outcome === 'skipped')) return 3
  if (cells.some((cell) => !cell.ok)) return 1
  return complete ? 0 : 4
}

/** Whether a command's cell has a fault beyond an exit code, which is the command's own affair. */
export function hasCommandFault({ trials }: CellResult): boolean {
  return Object.keys(trials.outcomes).some((outcome) => !['passed', 'skipped', 'exited'].includes(outcome))
}

/** What `exec` exits with. `signal` is the one with which the user interrupted it. */
export function execExitCode({ cells, exitCode, findings }: RunResult, signal: string | null): number {
  // A command that was skipped never ran, so it has no code of its own.
  if (exitCode === 4 || (exitCode === 3 && signal === null)) return exitCode
  if (findings.some(({ fails }) => fails)) return 1
  const last = cells.find(({ outcome }) => outcome === (signal === null ? 'exited' : 'skipped'))
  // A cell shows its gravest trial, which may be one with a known fault.
  if (last === undefined && cells.some(({ ok }) => !ok) && signal === null) return 1
  const ender = last?.signal ?? last?.main?.signal ?? signal
  return last?.exitCode ?? (ender === null ? 0 : 128 + signalNumber(ender))
}

/** A real-time signal has no name but its number, such as `SIG35`. */
export const signalNumber = (name: string): number => constants.signals[name as NodeJS.Signals] ?? Number(name.slice(3))

/** The signal that an abort stands for. One that names none is taken as an interrupt. */
export function signalOf(abort: AbortSignal | undefined): string | null {
  if (!abort?.aborted) return null
  return typeof abort.reason === 'string' && Object.hasOwn(constants.signals, abort.reason) ? abort.reason : 'SIGINT'
}
