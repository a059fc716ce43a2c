// What a host can tell about running processes, without disturbing them.

import type { Activity } from '../model/stack.js'
import type { MemoryByKind } from '../model/trial.js'

export interface ThreadWait {
  pid: number
  tid: number
  kind: Activity
  /** True if nothing but another thread of the cell could wake it. */
  stuck: boolean
  /** For people to read. Nothing is decided from it. */
  description: string
  /** Changes whenever the thread has run. */
  switches: string
  /** In a command, the address of the lock that it waits on, and the thread that seems to hold that lock. */
  lock?: string
  awaits?: number
  /** Set by whoever has seen that it did not run for a while. */
  isStill?: boolean
}

export interface CodePointer {
  library: string
  /** Bytes from the start of the library. */
  offset: number
}

/** A libuv handle that is active and referenced, and so keeps its event loop running. */
export interface LoopHandle {
  /** libuv's name for it, such as `timer` or `async`. */
  type: string
  callback: CodePointer | null
  /** The code that the object around an async handle points to. */
  ownerCallbacks: CodePointer[]
  endpoint?: Endpoint
}

/** What a socket or a pipe leads to. `input` is the runner's own standard input. An address is a port or a path. */
export interface Endpoint {
  role: 'server' | 'connection' | 'udp' | 'input'
  local?: string
  remote?: string
}

export interface CellFacts {
  pids: number[]
  /** Inodes of the harness's own pipes and sockets. */
  channels: ReadonlySet<number>
  /** The trial's working area. Its files are taken to be the cell's own, unless another process maps them. */
  folder: string
  /** Whether the processes are a command's, and so may be shells and test runners. */
  isCommand?: boolean
}

/** How much of a process the system lets the harness see. */
export interface Sight {
  /** What each thread waits for, which is how deadlocks are found. */
  waits: boolean
  /** `shared` counts a page that several processes share once. `resident` knows only each process's own total. */
  memory: 'shared' | 'resident' | 'none'
}

export interface LoopState {
  handles: LoopHandle[]
  /** How many requests it awaits. Most are work for Node's pool. */
  requests: number
}

/** A process that has ended, or that the system hides, gives an empty answer and never an error. */
export interface Inspector {
  /** Null if the process has ended. What can be seen of its memory is only tested `withMemory`. */
  sightOf(pid: number, withMemory: boolean): Sight | null
  /** The start of the command line. */
  commandOf(pid: number): string
  /** The resident memory of these processes in bytes, if it is over `limit`. */
  memoryOver(limit: number, pids: number[]): number | null
  residentBytes(pid: number): number
  /** Far slower than `residentBytes`. */
  memoryUseOf(pid: number): MemoryByKind | null
  /** The processor time that these processes have used, and a number that changes when they write data. */
  workOf(pids: number[]): { cpuMs: number; output: number }
  /** Whether a thread of these processes is running, or is ready to. Far cheaper than `threadsOf`. */
  anyRunning(pids: number[]): boolean
  threadsOf(cell: CellFacts): ThreadWait[]
  /** What keeps the event loop of an idle thread running. It is one look, since the thread may wake before another. */
  loopOf(thread: ThreadWait): LoopState
  /** Only its `requests`, which is cheaper. */
  requestsOf(thread: ThreadWait): number
  watchesFiles(pid: number): boolean
  /** Whether the event loop of an idle thread listens for a signal from outside. */
  listensForSignals(thread: ThreadWait): boolean
  /** Inodes of the pipes and sockets that only connect these processes with one another. */
  channelsAmong(pids: number[]): Set<number>
  /** A number that changes whenever one of these processes writes to anything. */
  writesBy(pids: number[]): number
  /** How many processes the kernel has killed for want of memory, here or in this container. Null if it does not say. */
  outOfMemoryKills(): number | null
}
