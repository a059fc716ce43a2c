import type { ProcessEnding } from '../model/ending.js'
import type { Inspector } from './inspector.js'
import type { Event, Start, ThreadStack } from './linux/warden-protocol.js'

// Every launcher speaks in the warden's terms.
export type { Addition, Crash, Place, Resources, ThreadStack } from './linux/warden-protocol.js'

/** How to start a cell's main process. It may have an `overlay` only where `canOverlay` says so. */
export interface Launch extends Omit<Start, 'env' | 'cwd' | 'inherited' | 'keepBytes' | 'trace'> {
  env: Record<string, string>
  /** By default, the runner's own. */
  cwd?: string
  /** Where an attached cell's stdout and stderr go, in place of the runner's. Only the warden's host obeys it. */
  outputFile?: string
}

/** A process that had addons as it ended, with the names of its program and its script. */
export type AddonUser = Omit<Extract<Event, { event: 'addons' }>, 'event'>

/** A process of an attached cell that was let go, with its descendants, since it cannot work while it is traced. */
export type UntracedProcess = Omit<Extract<Event, { event: 'untraced' }>, 'event'>

export interface ProcessExit extends ProcessEnding {
  pid: number
  peakBytes: number
}

/** `held` says that a signal from outside, such as Ctrl-C, is kept back from an attached cell until `deliver`. */
export type HostEvent =
  | Extract<Event, { event: 'started' | 'held' | 'untraced' | 'addons' | 'quit' | 'crash' }>
  | ({ event: 'exit' } & ProcessExit)

export interface CellOutput {
  stdout: string
  stderr: string
}

/** The processes of one running cell. */
export interface CellProcesses {
  list(): Promise<number[]>
  /** Stacks of all threads. Taking those of `jsThreads` disturbs them, so then only a kill may follow. */
  snapshot(jsThreads: number[], scratch: string): Promise<ThreadStack[]>
  terminate(): void
  kill(): void
  /** Delivers the signals that were held, and sends this one to the main process. */
  deliver(signal: NodeJS.Signals | null): void
  /** Lets what is left of an attached cell run on unwatched. `done` then resolves. */
  release(): void
  /** Resolves when no process is left. Rejects if the cell could not be started or was lost. */
  done: Promise<CellOutput>
}

/** Starts cells: through the warden, or with Node's own means. */
export interface Launcher {
  start(launch: Launch, listener: (event: HostEvent) => void): CellProcesses
  close(): Promise<void>
}

/** All that a trial needs of the system and the processor. `openHost` gives one. */
export interface Host extends Launcher {
  inspector: Inspector
}

/** What differs between operating systems, with or without a warden. */
export interface System {
  inspector: Inspector
  measuresMemory: boolean
  /** Whether processes can map one segment of memory, as `mapReduce` has them do. */
  sharesMappings: boolean
  /** Whether it has POSIX signals and process groups. */
  hasSignals: boolean
  /** The bytes of memory that new processes can have. */
  freeMemory(): number
  /** The cores, and the bytes of memory still free, that a container or a job allows. Infinity where it sets no limit. */
  quotas(): { cores: number; memory: number }
  /** The living processes of a group that is known to exist. */
  groupMembers(leader: number): number[]
  /** Whether it can be asked about processes several times a second. */
  listsCheaply: boolean
  /** Each living process, and its parent. Empty if the system does not say. */
  parents(): [pid: number, parent: number][]
  /** Tells a living process from a later one with the same pid. Null if it has ended, or the system does not say. */
  birthOf(pid: number): string | null
}

/** Of each output stream, this many bytes are kept from the start, and as many from the end. */
export const KEPT_OUTPUT_BYTES = 32 * 1024

export function joinOutput({ head, cut, tail }: { head: string; cut: number; tail: string }): string {
  return cut === 0 ? head + tail : `${head}\n[… ${cut} bytes cut …]\n${tail}`
}
