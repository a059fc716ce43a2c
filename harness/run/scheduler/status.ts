import { SYSTEM } from '../../host/system.js'

/** Names of jobs or cells by state. */
export interface QueueStatus {
  waiting: string[]
  running: string[]
  done: string[]
}

const NAMES_SHOWN = 10
const watched = new Set<() => QueueStatus>()

/** Prints the status on stderr at each SIGUSR1, until the returned function is called. */
export function printOnSigusr1(status: () => QueueStatus): () => void {
  // The listener stays: without one, a signal that came just after the run would kill the process.
  if (SYSTEM.hasSignals && !process.listeners('SIGUSR1').includes(print)) process.on('SIGUSR1', print)
  watched.add(status)
  return () => watched.delete(status)
}

function print(): void {
  for (const status of watched) {
    const { waiting, running, done } = status()
    const lines = [
      `isomatrix: ${waiting.length} waiting, ${running.length} running, ${done.length} done`,
      ...listed('waiting', waiting, NAMES_SHOWN),
      ...listed('running', running, running.length),
      ...listed('done', done.toReversed(), NAMES_SHOWN),
    ]
    process.stderr.write(`${lines.join('\n')}\n`)
  }
}

function listed(state: string, names: string[], most: number): string[] {
  const shown = names.slice(0, most).map((name) => name.replace(/\p{Cc}/gu, '\uFFFD'))
  if (names.length > most) shown.push(`and ${names.length - most} more`)
  return shown.map((name) => `  ${state.padEnd(7)}  ${name}`)
}
