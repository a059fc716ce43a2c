// What is seen of a trial's processes, whether they run a workload or a command. The supervisor fills it in.
import type { Who } from '../cell/protocol.js'
import type { AddonUser, Crash, ProcessExit, ThreadStack, UntracedProcess } from '../host/host.js'
import type { LoopHandle, Sight, ThreadWait } from '../host/inspector.js'
import type { RuntimeAdapter } from '../host/runtime/adapter.js'
import { NODE } from '../host/runtime/node.js'
import { endingOf } from '../model/ending.js'
import type { AsyncCall, Holder } from '../model/stack.js'
import type { MemoryByKind } from '../model/trial.js'
import type { CommandThread } from './command-threads.js'

/** Why the supervisor ended a trial. `orphaned` means that its main process died and left the others. */
export type Stop =
  | { reason: 'timeout' | 'deadlock' | 'lingered' | 'orphaned' | 'aborted' | 'interrupted' }
  | { reason: 'idle'; who: Who }
  | { reason: 'memory'; bytes: number }
  | { reason: 'leaked'; commands: string[] }
  | { reason: 'damaged'; message: string }

/** A timer, a socket or a message port of a command's thread, with the lines that made it. */
export interface Opened {
  tid: number | null
  /** `timer` or `port` and a number, or `socket` or `udp` and its own port or path. */
  key: string
  callers: string[]
  endsInMs: number
}

export class ProcessFacts {
  /** The process that was launched. Null until it has started. */
  mainPid: number | null = null
  /** By pid. Exits after a stop are the supervisor's doing, and are left out. */
  readonly exits = new Map<number, ProcessExit & { at: number }>()
  readonly crashes: Crash[] = []
  /** A command's processes that an addon may have ended, each with the stack that exited if that was the main thread. */
  readonly quits = new Map<number, ThreadStack | null>()
  /** By pid, the async calls of each process that has a stack here. */
  readonly asyncCalls = new Map<number, AsyncCall[]>()
  /** The native binaries known to have been loaded, by any process. */
  readonly binaries = new Set<string>()
  /** A command's threads that ran JavaScript, with what each loaded. */
  threads: CommandThread[] = []
  /** A command's processes that had addons as they ended, whether or not they noted them. */
  readonly addonUsers: AddonUser[] = []
  readonly harnessErrors: string[] = []
  traced = false
  readonly untraced: UntracedProcess[] = []
  fixedAddresses = false
  /** What the host could see of the processes. Null if that is not known. */
  sight: Sight | null = null
  stop: Stop | null = null
  /** The threads as they were at the stop. */
  waits: ThreadWait[] = []
  stacks: ThreadStack[] = []
  /** By thread id, the handles that kept each idle event loop running at the stop. */
  readonly loops = new Map<number, LoopHandle[]>()
  /** By thread id, how many requests each of those loops awaited, if any. Most are work for Node's pool. */
  readonly requests = new Map<number, number>()
  /** By thread id, the same handles with their makers. Null until they have been looked up. */
  holders: Map<number, Holder[]> | null = null
  opened: Opened[] = []
  /** For how long a command had written nothing, and hardly run. */
  idleMs = 0
  /** The largest peak that a process has told of itself. Only the warden learns it from outside. */
  peakBytes = 0
  /** By pid, what last filled each large process. */
  readonly memory = new Map<number, MemoryByKind>()
  /** The running worker threads that the code under test started: the id of the thread that did so, and where. */
  readonly ownWorkers = new Map<string, { parent: number | null; callers: string[] }>()
  /** A command's processes at that moment, and its threads that were found to be stuck. */
  processes: { pid: number; command: string }[] = []
  stuck: number[] | null = null
  /** Set if the user interrupted an attached command. `quietMs` is null unless it had long made no progress. */
  interrupt: { signal: string; quietMs: number | null; state?: string } | null = null
  /** A command's processes that the kernel killed for want of memory. Null if the system does not say. */
  killedForMemory: Set<number> | null = null
  stdout = ''
  stderr = ''
  /** Times on the monotonic clock. */
  startedAt = 0
  endedAt = 0
  /** Knows the symbols, messages and value format of the runtime that the trial ran on. */
  readonly adapter: RuntimeAdapter

  constructor(adapter: RuntimeAdapter = NODE) {
    this.adapter = adapter
  }

  noteStart(pid: number): void {
    this.mainPid = pid
  }

  /** A crash whose signal handler exits is a crash all the same. */
  noteExit(exit: ProcessExit, at: number): void {
    const handled = exit.signal === null ? this.crashOf(exit.pid) : undefined
    this.exits.set(exit.pid, { ...exit, ...(handled && { crash: endingOf(null, handled.signal).crash }), at })
  }

  /** `callers` is null once the worker has ended. */
  noteOwnWorker(parent: { pid: number | null; tid: number | null }, threadId: number, callers: string[] | null): void {
    const key = `${parent.pid} ${threadId}`
    if (callers === null) this.ownWorkers.delete(key)
    else this.ownWorkers.set(key, { parent: parent.tid, callers })
  }

  get mainExit(): (ProcessExit & { at: number }) | undefined {
    return this.mainPid === null ? undefined : this.exits.get(this.mainPid)
  }

  crashOf(pid: number | null): Crash | undefined {
    return this.crashes.find((crash) => crash.pid === pid)
  }
}
