import { constants } from 'node:os'
import type { CellResult } from '../model/result.js'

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

/** The signal that an abort stands for. One that names none is taken as an interrupt. */
export function signalOf(abort: AbortSignal | undefined): string | null {
  if (!abort?.aborted) return null
  return typeof abort.reason === 'string' && Object.hasOwn(constants.signals, abort.reason) ? abort.reason : 'SIGINT'
}
