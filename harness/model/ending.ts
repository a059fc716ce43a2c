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

/** Windows tells of a crash by the exit code. Each has its name here, and the signal that it would be elsewhere. */
const WINDOWS_CRASHES: Record<number, [name: string, signal: string]> = {
  2147483650: ['DATATYPE_MISALIGNMENT', 'SIGBUS'],
  2147483651: ['BREAKPOINT', 'SIGTRAP'],
  3221225477: ['ACCESS_VIOLATION', 'SIGSEGV'],
  3221225478: ['IN_PAGE_ERROR', 'SIGBUS'],
  3221225501: ['ILLEGAL_INSTRUCTION', 'SIGILL'],
  3221225614: ['FLOAT_DIVIDE_BY_ZERO', 'SIGFPE'],
  3221225620: ['INTEGER_DIVIDE_BY_ZERO', 'SIGFPE'],
  3221225621: ['INTEGER_OVERFLOW', 'SIGFPE'],
  3221225622: ['PRIVILEGED_INSTRUCTION', 'SIGILL'],
  3221225725: ['STACK_OVERFLOW', 'SIGSEGV'],
  3221226356: ['HEAP_CORRUPTION', 'SIGABRT'],
  // Windows calls it STACK_BUFFER_OVERRUN, but every fail-fast ends so: abort() in Microsoft's C library, and Rust's.
  3221226505: ['ABORT', 'SIGABRT'],
  3221226525: ['FATAL_USER_CALLBACK_EXCEPTION', 'SIGABRT'],
  3221226528: ['ASSERTION_FAILURE', 'SIGABRT'],
  3221227010: ['FAIL_FAST_EXCEPTION', 'SIGABRT'],
  3765269347: ['UNCAUGHT_CPP_EXCEPTION', 'SIGABRT'],
}
/** On Windows, Node's own aborts exit with the first code, and abort() in MinGW's C library with the second. */
const [NODE_ABORT, MINGW_ABORT] = [134, 3]

/** What an expectation may name. It is the same on every system, so that one config serves all. */
export const ENDING_NAMES: string[] = [
  ...new Set([
    ...Object.keys(constants.signals),
    ...FAULT_SIGNALS,
    ...Object.values(WINDOWS_CRASHES).map(([name]) => name),
  ]),
]

/** Reads the status that the system gave for a process. The signal may be a name or a number. */
export function endingOf(
  exitCode: number | null,
  nameOrNumber: string | number | null,
  platform: string = process.platform,
): ProcessEnding {
  const signal = signalName(nameOrNumber)
  if (signal !== null) return { exitCode, signal, crash: FAULT_SIGNALS.includes(signal) ? signal : null }
  if (platform !== 'win32' || exitCode === null) return { exitCode, signal, crash: null }
  return { exitCode, signal, crash: exitCode === NODE_ABORT ? 'ABORT' : (WINDOWS_CRASHES[exitCode]?.[0] ?? null) }
}

/** Tells an abort on Windows from an exit with the same code, given the code with which JavaScript chose to exit. */
export function givenChosenCode(
  ending: ProcessEnding,
  chosen: number | null,
  platform: string = process.platform,
): ProcessEnding {
  if (platform !== 'win32' || (ending.exitCode !== NODE_ABORT && ending.exitCode !== MINGW_ABORT)) return ending
  return { ...ending, crash: chosen === ending.exitCode ? null : 'ABORT' }
}

/** The signal that a crash on Windows would be elsewhere. Any other name stays as it is. */
export function asSignal<Name extends string | null>(name: Name): Name | string {
  return Object.values(WINDOWS_CRASHES).find(([crash]) => crash === name)?.[1] ?? name
}

/** The name of the crash or signal that ended a process, or null if it exited by itself. */
export function killerOf({ crash, signal }: ProcessEnding): string | null {
  return crash ?? signal
}

function signalName(signal: string | number | null): string | null {
  if (typeof signal !== 'number') return signal
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? `SIG${signal}`
}
