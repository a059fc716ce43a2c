// All that is seen of a workload's trial: the facts about its processes, and on top of them the facts about its calls,
// which the processes report over the channel.
import type { ErrorFacts, Mapped, Message, Who } from '../cell/protocol.js'
import { endingOf, type ProcessEnding } from '../model/ending.js'
import { PressureFacts } from './pressure-facts.js'
import { ProcessFacts } from './process-facts.js'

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
  /** The binary that it is in the middle of loading. */
  unfinished?: string
  handles: string[]
  pauses: number
  /** Times on the monotonic clock. */
  at: { started: number | null; calling: number | null; called: number | null; ended: number | null; active: number }
}

export class Observations extends ProcessFacts {
  readonly participants = new Map<Who, Participant>()
  /** By thread id, the participant that last ran on it. */
  readonly occupants = new Map<number, Participant>()
  /** The processes that the harness started, as opposed to the workload. */
  readonly ownProcesses = new Set<number>()
  /** The inodes of the pipes between the harness's own processes. */
  readonly channels = new Set<number>()
  readonly metrics = new Map<string, number[]>()
  /** Libraries as they were mapped after each load, by pid. */
  readonly mapped: { pid: number | null; libraries: Mapped[] }[] = []
  /** Parts of the returned values that their clones lack. */
  readonly uncompared = new Set<string>()
  readonly pressure = new PressureFacts()
  readonly main: Participant = this.participant(null)
  exports: { compare: boolean | null; tolerance: number | null; hasLayer: boolean } | null = null
  finished = false
  /** Whether an interruption came while a call was in flight. */
  metCall = false
  skipped: string | null = null

  override noteStart(pid: number): void {
    super.noteStart(pid)
    this.main.pid = pid
    this.ownProcesses.add(pid)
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
        for (const file of message.binaries) this.binaries.add(file)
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
        if (this.pressure.firstError === null) this.pressure.returnedBeforeError.add(self.who)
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
        if (message.source === 'call' || message.source === 'uncaught')
          this.pressure.firstError ??= { source: message.source, error: message.error }
        break
      case 'binary-loading':
        self.unfinished = message.file
        break
      case 'binary':
        self.unfinished = undefined
        self.binaries.push({ file: message.file, afterCalls: self.returned.length })
        this.binaries.add(message.file)
        this.mapped.push({ pid: self.pid, libraries: message.mapped })
        break
      case 'binary-error':
        self.unfinished = undefined
        self.loadErrors.push({ file: message.file, message: message.message })
        break
      case 'own-worker':
        this.noteOwnWorker(self, message.threadId, message.callers)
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
        if (message.peakBytes > this.peakBytes) this.peakBytes = message.peakBytes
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
      case 'overlapped':
      case 'limit':
      case 'usage':
        this.pressure.add(
          message,
          this.everyone.some(({ errors }) => errors.length > 0),
        )
        break
      case 'harness-error':
        this.harnessErrors.push(message.error.message)
        break
      default:
        message satisfies never
    }
  }

  get everyone(): Participant[] {
    return [...this.participants.values()]
  }

  /** Whether the main thread was waiting in its event loop at the stop. */
  get isMainIdle(): boolean {
    return this.waits.some(({ tid, kind }) => tid === this.main.tid && kind === 'events')
  }

  /** Whether a participant's thread or process is known to be gone. */
  isGone({ ended, pid }: Participant): boolean {
    return ended !== null || (pid !== null && this.exits.has(pid))
  }

  /** Those in the middle of the workload's code: loading it, calling it, or being torn out of a call. */
  working(): Participant[] {
    return this.everyone.filter((one) => (one.state === 'loading' || one.state === 'calling') && !this.isGone(one))
  }

  /** Those that have nothing left to do but end. */
  leaving(): Participant[] {
    const workers = this.everyone.filter((one) => one.released && !this.isGone(one))
    return workers.length === 0 && (this.finished || this.main.exiting) && !this.isGone(this.main)
      ? [this.main]
      : workers
  }
}
