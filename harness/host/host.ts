import type { ProcessEnding } from '../model/ending.js'
import type { Inspector } from './inspector.js'

/** How to start a cell's main process. */
export interface Launch {
  argv: string[]
  /** The file to run, if it is not the first of `argv`. */
  program?: string
  /** Gives it the runner's own terminal, process group and standard streams. Its output is then not kept. */
  attached?: boolean
  env: Record<string, string>
  /** By default, the runner's own. */
  cwd?: string
  /** What it writes to `folders` goes to `scratch`, except within `shared`. Only where `canOverlay` says so. */
  overlay?: { folders: string[]; scratch: string; shared: string[] }
  /** The trial's working area, to be removed if the runner is killed. Null if it is to be kept. */
  folder: string | null
  coreDumps: boolean
  /** Turns address randomisation off, as the sanitizers need on some kernels. */
  fixedAddresses: boolean
  /** What the harness has added to `env`. Where it traces, it puts these back in each Node that starts without them. */
  additions?: Addition[]
  /** Asks for `addons` events. */
  listsAddons?: boolean
  /** Asks for the JavaScript stacks of crashes. It is the start of the paths to which threads may write them. */
  crashScratch?: string
}

export interface Addition {
  variable: string
  value: string
  /** Set if the variable is a list, of which `value` is to be the start. Any other is only put back if it is missing. */
  separator?: string
  /** Makes `value` the end of the list instead. */
  isLast?: boolean
}

/** A process that had addons as it ended, with the names of its program and its script. */
export interface AddonUser {
  pid: number
  program: string
  script: string | null
  files: string[]
}

/** What is at an address. */
export interface Place {
  address: string
  /** Whether it is mapped as code. */
  code: boolean
  library?: string
  offset?: number
  /** The function's name, and the offset within it. */
  function?: [string, number]
  /** The address to look up in the library's line table, if it has one. */
  lineAddress?: number
}

export interface ThreadStack {
  pid: number
  tid: number
  name: string
  frames: Place[]
  js?: string | null
  resources?: Resources
}

/** How close a process was to the machine's limits when a stack was taken. Sizes are in bytes. */
export interface Resources {
  addressSpace: { used: number; limit: number | null }
  data: { used: number; limit: number | null }
  /** Whether the machine refused a new thread at that moment. */
  threadsRefused: boolean
}

export interface Crash extends ThreadStack {
  signal: number
  address: Place | null
  stackOverflow: boolean
}

export interface ProcessExit extends ProcessEnding {
  pid: number
  peakBytes: number
}

/** A process of an attached cell that was let go, with its descendants, since it cannot work while it is traced. */
export interface UntracedProcess {
  pid: number
  name: string
  reason: 'tracer' | 'leak-checker' | 'setuid'
}

export type HostEvent =
  | { event: 'started'; pid: number; traced: boolean; fixedAddresses: boolean }
  /** A signal from outside, such as Ctrl-C, is kept back from a process of an attached cell until `deliver`. */
  | { event: 'held'; pid: number }
  | ({ event: 'untraced' } & UntracedProcess)
  | ({ event: 'exit' } & ProcessExit)
  | ({ event: 'addons' } & AddonUser)
  | ({ event: 'crash' } & Crash)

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

/** What is known before any cell starts. What a sandbox then hides is in `started` and in `Inspector.sightOf`. */
export interface Capabilities {
  /** Whether a cell can be held to a memory limit. */
  memoryLimits: boolean
}

/** All that a trial needs of the system and the processor. `openHost` gives one. */
export interface Host extends Launcher {
  capabilities: Capabilities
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
  /** The living descendants of these processes. Empty if the system does not say. */
  descendantsOf(pids: number[]): number[]
  /** Tells a living process from a later one with the same pid. Null if it has ended, or the system does not say. */
  birthOf(pid: number): string | null
}

/** Of each output stream, this many bytes are kept from the start, and as many from the end. */
export const KEPT_OUTPUT_BYTES = 32 * 1024

export function joinOutput({ head, cut, tail }: { head: string; cut: number; tail: string }): string {
  return cut === 0 ? head + tail : `${head}\n[… ${cut} bytes cut …]\n${tail}`
}
