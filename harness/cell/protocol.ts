import type { Usage } from '../model/growth.js'
import type { ModeTraits, WorkerKind, WorkloadMode } from '../model/modes.js'
import type { StopWay } from '../model/sweep.js'
import type { TestFileKind } from '../model/workload.js'

export interface TestFileSpec {
  kind: TestFileKind
  /** The user's own file, even if the cell is given a compiled one. */
  source: string
  esm: boolean
}

/** What a cell is told. It travels as JSON on the command line, and from there to each worker. */
export interface CellSpec {
  mode: WorkloadMode
  /** From the mode's row. The table stays out of cells, where every thread would have to compile it. */
  traits: Pick<ModeTraits, 'workers' | 'interrupts' | 'reevaluates' | 'sweeps'>
  file: string
  /** Set if `file` is a file of tests or a script. */
  testFile?: TestFileSpec
  preload: string | null
  resolveFrom: Record<string, string> | null
  sourceMaps: boolean
  workers: number
  iterations: number
  seed: number
  trial: number
  plan: WorkerKind[] | null
  /** The trial's working area, which holds the files named below. */
  folder: string
  /** Starts every line on the channel, so that nothing else is taken for a message. */
  token: string
  /** `unless-opted-out` leaves it to the workload's `compare` export. */
  keepValues: 'always' | 'never' | 'unless-opted-out'
  maxValueBytes: number
  /** In a serial baseline: the order of the calls, and whether to make them for a workload that opts out, or twice. */
  baseline: { reversed: Reversal; evenIfOptedOut: boolean; twice?: boolean } | null
  /** Call the workload with the arguments in `ARGUMENTS_FILE` instead of a context. */
  withArguments: boolean
  processHelper: string | null
  /** The trial's timeout, by which modes that choose how much to do cut their work short. */
  timeoutMs: number
  /** The wall clock less the system's monotonic clock, in milliseconds. Set for a runtime that cannot read the second. */
  wallClockLead?: number
  /** For one worker: its `ctx.tmpDir` within `folder`, if that is not the usual one. */
  tmpFolder?: string
  /** For one worker of `recycle`: it makes the calls of this many workers, and measures after each one's. */
  measuredTurns?: number
}

/** What runs backwards in a serial baseline: every call, only the order of the workers, or nothing. */
export type Reversal = 'calls' | 'workers' | null

/** The memory reducer's timer would make a deadlocked process look as if it could wake. */
export const CELL_FLAGS = ['--no-memory-reducer']
/**
 * A fork(2) child has none of V8's helper threads. It still posts tasks to V8's pool, and signalling a condition with
 * several vanished waiters can block.
 */
export const FORK_FLAGS = ['--single-threaded', '--v8-pool-size=1']

/** Holds the workload's file, for a workload that starts its own program again. */
export const WORKLOAD_VARIABLE = 'ISOMATRIX_CELL_WORKLOAD'

/** Holds a `TargetWatch` as JSON. */
export const WATCH_VARIABLE = 'ISOMATRIX_CHECK_TARGET'

export const CHANNEL_FILE = 'channel'
export const ARGUMENTS_FILE = 'arguments'
export const TMP_FOLDER = 'tmp'
export const ARTIFACT_FOLDER = 'artifacts'
export const valuesFile = (who: Who): string => `values-${who ?? 'main'}`

/** A worker's number, or null for the cell's main thread acting for itself. */
export type Who = number | null

/** The addresses that a library occupied: start, end and path. */
export type Mapped = [number, number, string]

export interface ErrorFacts {
  message: string
  stack: string | null
  code: string | null
}

/** What a thread says of itself. */
export type OwnReport =
  | { type: 'hello'; pid: number; tid: number | null; threadId: number; binaries: string[] }
  | { type: 'loading' }
  | { type: 'loaded'; compare: boolean | null; tolerance: number | null; hasLayer: boolean }
  | { type: 'calling' }
  /** `value` is the offset and length in the sender's values file. */
  | { type: 'returned'; worker: number; iteration: number; value: [number, number] | null }
  /** A part of a returned value that its clone lacks. */
  | { type: 'uncompared'; part: string }
  | { type: 'layer'; layer: string }
  /** `handles` are those that the workload has left open. */
  | { type: 'called'; handles: string[] }
  | { type: 'error'; source: 'load' | 'call' | 'value' | 'uncaught'; error: ErrorFacts }
  | { type: 'binary'; file: string; mapped: Mapped[] }
  | { type: 'binary-loading'; file: string }
  | { type: 'binary-error'; file: string; message: string }
  /** The workload started a worker thread at this `file:line`, or with null, that worker has ended. */
  | { type: 'own-worker'; threadId: number; callers: string[] | null }
  | { type: 'metric'; name: string; value: number }
  | { type: 'heartbeat' }
  | { type: 'pause'; change: 1 | -1 }
  /** `peakBytes` is the most that the process has had resident. */
  | { type: 'exiting'; exitCode: number; peakBytes: number }

/** What a parent says of a worker. */
export type ParentReport =
  | { type: 'released' }
  | { type: 'interrupted' }
  /** The interruption came while a call was in flight. */
  | { type: 'met-call' }
  | { type: 'ended'; exitCode: number | null; signal: string | number | null; error: ErrorFacts | null }

/** What concerns the cell as a whole. */
export type CellReport =
  /** Inodes of the harness's own pipes and sockets, which cannot wake a cell. */
  | { type: 'channels'; inodes: number[] }
  /** A process that the harness has started: a worker's, or with no worker the fork server. */
  | { type: 'process'; pid: number }
  /** The mode has run to its end. */
  | { type: 'finished' }
  | { type: 'skipped'; reason: string }
  | { type: 'harness-error'; error: ErrorFacts }

/** When `recycle` took a measurement. The last two are inside the worker that measures its calls. */
export type Moment =
  'after-worker' | 'after-empty-worker' | 'after-measured-worker' | 'after-calls' | 'after-collection'
/** Something that kept a mode from doing all it should. */
export type Limit = 'repeat-throws' | 'calls-pile-up' | 'work-not-held' | 'not-collected' | 'not-poisoned'

/** What only the modes that put pressure on a workload say. */
export type PressureReport =
  | { type: 'overlapped' }
  | { type: 'limit'; limit: Limit; error?: ErrorFacts }
  | { type: 'usage'; moment: Moment; usage: Usage }

export type Report = PressureReport | OwnReport | ParentReport | CellReport

/** `at` is in milliseconds on the system's monotonic clock, which all processes share. */
export type Message = Report & { who: Who; at: number }

// Taken now, in case the workload installs fake timers.
const nanoseconds = process.hrtime.bigint
let clockOffset = 0
export const monotonicNow = (): number => Number(nanoseconds()) / 1e6 + clockOffset

/** Bun counts `hrtime` from the start of the process, and Deno from that of the thread. The wall clock links them. */
export function alignClock(wallClockLead: number): void {
  clockOffset += performance.timeOrigin + performance.now() - wallClockLead - monotonicNow()
}

export const SWEEP_PLAN_FILE = 'sweep-plan'

/** What a worker is doing. `init` is inside `process.dlopen`, and `loading` is the rest of loading the workload. */
export type SweepStage = 'init' | 'loading' | 'calls'

/** What one process of a sweep is told to do. */
export interface SweepPlan {
  /** Each worker is held at the first of these sites that it comes to. With none, the sites are only listed. */
  wanted: string[]
  by: StopWay
  /** Past the least number of workers, the process ends when a worker comes to none of the sites that are left. */
  workers: { least: number; most: number }
  /** Past the least number, no worker starts later than this. */
  patienceMs: number
}
