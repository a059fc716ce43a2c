// Everything that was seen of one trial. The supervisor fills it in, and the verdict reads nothing else.
import type { ErrorFacts, Mapped, Message, Who } from '../cell/protocol.js'
import { endingOf, type ProcessEnding } from '../host/ending.js'
import type { Crash, ProcessExit, ThreadStack } from '../host/host.js'
import type { Sight, ThreadWait } from '../host/inspector.js'
import type { RuntimeAdapter } from '../host/runtime/adapter.js'
import { NODE } from '../host/runtime/node.js'

export interface Returned {
  worker: number
  iteration: number
  value: [number, number] | null
}

/** A worker, or the main thread. */
export interface Participant {
  who: Who
  state: 'unborn' | 'starting' | 'loading' | 'loaded' | 'calling' | 'called' | 'failed'
  pid: number | null
  tid: number | null
  threadId: number | null
  released: boolean
  interrupted: boolean
  exiting: boolean
  /** The code that it meant to exit with, when it began to. */
  exitingWith: number | null
  ended: (ProcessEnding & { error: ErrorFacts | null }) | null
  errors: { source: 'load' | 'call' | 'value' | 'uncaught'; error: ErrorFacts; state: Participant['state'] }[]
  returned: Returned[]
  layers: string[]
  /** `afterCalls` is how many calls had returned when it was loaded. */
  binaries: { file: string; afterCalls: number }[]
  loadErrors: { file: string; message: string }[]
  handles: string[]
  pauses: number
  /** Times on the monotonic clock. */
  at: { started: number | null; calling: number | null; called: number | null; ended: number | null; active: number }
}

/** Why the supervisor ended a cell. */
export type Stop =
  | { reason: 'timeout' | 'deadlock' | 'lingered' | 'orphaned' | 'aborted' }
  | { reason: 'idle'; who: Who }
  | { reason: 'memory'; bytes: number }
  | { reason: 'leaked'; commands: string[] }
  | { reason: 'damaged'; message: string }

export class Observations {
  readonly participants = new Map<Who, Participant>()
  /** Who last spoke from each thread. */
  readonly occupants = new Map<number, Participant>()
  /** The processes that the harness started, as opposed to the workload. */
  readonly ownProcesses = new Set<number>()
  readonly channels = new Set<number>()
  readonly exits = new Map<number, ProcessExit & { at: number }>()
  readonly crashes: Crash[] = []
  readonly metrics = new Map<string, number[]>()
  /** Libraries as they were mapped after each load, by pid. */
  readonly mapped: { pid: number | null; libraries: Mapped[] }[] = []
  /** Parts of the returned values that their clones lack. */
  readonly uncompared = new Set<string>()
  readonly harnessErrors: string[] = []
  readonly main: Participant = this.participant(null)
  exports: { compare: boolean | null; tolerance: number | null; hasLayer: boolean } | null = null
  traced = false
  fixedAddresses = false
  /** What the host could see of the cell. Null if that is not known. */
  sight: Sight | null = null
  finished = false
  /** Whether an interruption came while a call was in flight. */
  metCall = false
  skipped: string | null = null
  stop: Stop | null = null
  /** The threads as they were when the cell was stopped. */
  waits: ThreadWait[] = []
  stacks: ThreadStack[] = []
  stdout = ''
  stderr = ''
  startedAt = 0
  endedAt = 0
  /** Knows the symbols, messages and value format of the runtime that the cell ran on. */
  readonly adapter: RuntimeAdapter

  constructor(adapter: RuntimeAdapter = NODE) {
    this.adapter = adapter
  }

  participant(who: Who): Participant {
    const known = this.participants.get(who)
    if (known) return known
    const created: Participant = {
      ...{ who, state: 'unborn', pid: null, tid: null, threadId: null, ended: null, pauses: 0 },
      ...{ released: false, interrupted: false, exiting: false, exitingWith: null },
      ...{ errors: [], returned: [], layers: [], binaries: [], loadErrors: [], handles: [] },
      at: { started: null, calling: null, called: null, ended: null, active: 0 },
    }
    this.participants.set(who, created)
    return created
  }

  add(message: Message): void {
    const self = this.participant(message.who)
    const { at } = message
    self.at.active = at
    switch (message.type) {
      case 'hello':
        Object.assign(self, { pid: message.pid, tid: message.tid, threadId: message.threadId })
        if (self.state === 'unborn') self.state = 'starting'
        self.at.started ??= at
        self.binaries = message.binaries.map((file) => ({ file, afterCalls: 0 }))
        this.ownProcesses.add(message.pid)
        if (message.tid !== null) this.occupants.set(message.tid, self)
        break
      case 'loading':
        self.state = 'loading'
        break
      case 'loaded':
        self.state = 'loaded'
        this.exports = message
        break
      case 'calling':
        self.state = 'calling'
        self.at.calling ??= at
        break
      case 'returned':
        self.returned.push({ worker: message.worker, iteration: message.iteration, value: message.value })
        break
      case 'uncompared':
        this.uncompared.add(message.part)
        break
      case 'layer':
        self.layers.push(message.layer)
        break
      case 'called':
        self.state = 'called'
        self.at.called = at
        self.handles = message.handles
        break
      case 'error':
        self.errors.push({ source: message.source, error: message.error, state: this.finished ? 'called' : self.state })
        self.state = 'failed'
        break
      case 'binary':
        self.binaries.push({ file: message.file, afterCalls: self.returned.length })
        this.mapped.push({ pid: self.pid, libraries: message.mapped })
        break
      case 'binary-error':
        self.loadErrors.push({ file: message.file, message: message.message })
        break
      case 'metric':
        if (!this.metrics.get(message.name)?.push(message.value)) this.metrics.set(message.name, [message.value])
        break
      case 'heartbeat':
        break
      case 'pause':
        self.pauses += message.change
        break
      case 'exiting':
        self.exiting = true
        self.exitingWith = message.exitCode
        break
      case 'released':
        self.released = true
        break
      case 'interrupted':
        self.interrupted = true
        self.at.called ??= at
        break
      case 'met-call':
        this.metCall = true
        break
      case 'ended':
        self.ended = { ...endingOf(message.exitCode, message.signal), error: message.error }
        self.at.ended = at
        break
      case 'channels':
        for (const inode of message.inodes) this.channels.add(inode)
        break
      case 'process':
        this.ownProcesses.add(message.pid)
        if (message.who !== null) self.pid = message.pid
        break
      case 'finished':
        this.finished = true
        break
      case 'skipped':
        this.skipped = message.reason
        break
      case 'harness-error':
        this.harnessErrors.push(message.error.message)
        break
      default:
        message satisfies never
    }
  }

  /** Whether a participant's thread or process is known to be gone. */
  isGone({ ended, pid }: Participant): boolean {
    return ended !== null || (pid !== null && this.exits.has(pid))
  }

  /** Those in the middle of the workload's code: loading it, calling it, or being torn out of a call. */
  working(): Participant[] {
    const all = [...this.participants.values()]
    return all.filter((one) => (one.state === 'loading' || one.state === 'calling') && !this.isGone(one))
  }

  /** Those that have nothing left to do but end. */
  leaving(): Participant[] {
    const workers = [...this.participants.values()].filter((one) => one.released && !this.isGone(one))
    return workers.length === 0 && (this.finished || this.main.exiting) && !this.isGone(this.main)
      ? [this.main]
      : workers
  }
}
