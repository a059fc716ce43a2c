import { constants } from 'node:os'

/** Signals that mean a program has gone wrong, rather than that someone wanted it ended. */
export const FAULT_SIGNALS = ['SIGSEGV', 'SIGBUS', 'SIGILL', 'SIGFPE', 'SIGABRT', 'SIGTRAP', 'SIGSYS']

export function signalName(signal: string | number | null): string | null {
  if (typeof signal !== 'number') return signal
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? `SIG${signal}`
}
