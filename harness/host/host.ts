/** How to start a cell's main process. */
export interface Launch {
  argv: string[]
  env: Record<string, string>
  /** The trial's working area, to be removed if the runner is killed. Null if it is to be kept. */
  folder: string | null
  coreDumps: boolean
  /** Turns address randomisation off, as the sanitizers need on some kernels. */
  fixedAddresses: boolean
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

export interface ProcessExit {
  pid: number
  exitCode: number | null
  signal: string | null
  peakBytes: number
}

export type HostEvent =
  | { event: 'started'; pid: number; traced: boolean; fixedAddresses: boolean }
  | ({ event: 'exit' } & ProcessExit)
  | ({ event: 'crash' } & Crash)

export interface CellOutput {
  stdout: string
  stderr: string
}

/** The processes of one running cell. */
export interface CellProcesses {
  list(): Promise<number[]>
  /** Stacks of all threads. It disturbs them, so only a kill may follow. */
  snapshot(jsThreads: number[], scratch: string): Promise<ThreadStack[]>
  terminate(): void
  kill(): void
  /** Resolves when no process is left. Rejects if the cell could not be started or was lost. */
  done: Promise<CellOutput>
}

/** Starts cells. Everything that depends on the platform is behind this. */
export interface Host {
  start(launch: Launch, listener: (event: HostEvent) => void): CellProcesses
  close(): Promise<void>
}

/** Of each output stream, this many bytes are kept from the start, and as many from the end. */
export const KEPT_OUTPUT_BYTES = 32 * 1024

export function joinOutput({ head, cut, tail }: { head: string; cut: number; tail: string }): string {
  return cut === 0 ? head + tail : `${head}\n[… ${cut} bytes cut …]\n${tail}`
}
