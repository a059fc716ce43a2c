// How a process ended, in terms that hold on a system without signals too.
import { constants } from 'node:os'

export interface ProcessEnding {
  exitCode: number | null
  /** The signal that ended it, whoever sent it. */
  signal: string | null
  /** The system's name for the fault, such as `SIGSEGV`, if it crashed. A system may report one by exit code alone. */
  crash: string | null
}

/** Signals that mean a program has gone wrong, rather than that someone wanted it ended. */
const FAULT_SIGNALS = ['SIGSEGV', 'SIGBUS', 'SIGILL', 'SIGFPE', 'SIGABRT', 'SIGTRAP', 'SIGSYS']

/** Reads the status that the system gave for a process. The signal may be a name or a number. */
export function endingOf(exitCode: number | null, nameOrNumber: string | number | null): ProcessEnding {
  const signal = signalName(nameOrNumber)
  return { exitCode, signal, crash: signal !== null && FAULT_SIGNALS.includes(signal) ? signal : null }
}

/** The name of the crash or signal that ended a process, or null if it exited by itself. */
export function killerOf({ crash, signal }: ProcessEnding): string | null {
  return crash ?? signal
}

function signalName(signal: string | number | null): string | null {
  if (typeof signal !== 'number') return signal
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? `SIG${signal}`
}
