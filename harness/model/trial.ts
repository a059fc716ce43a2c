import type { Condition } from './condition.js'
import type { FailedLoad } from './failed-load.js'
import type { Flaw } from './flaw.js'
import type { Misuse } from './misuse.js'
import type { WorkerKind } from './modes.js'
import type { CodedNotice } from './notices.js'
import type { FaultOutcome, Outcome, Phase } from './outcome.js'
import type { ProbeNote } from './probe.js'
import type { Stack } from './stack.js'
import type { SiteCounts, SweepFault } from './sweep.js'

/** One thing that went wrong in a trial. */
export interface Fault {
  /** Its kind, and where in whose code it struck. Faults with one signature are the same fault. */
  signature: string
  outcome: FaultOutcome
  phase: Phase | null
  /** The worker to blame; null for the main thread, a helper thread or the cell as a whole. */
  worker: number | null
  /** Whether it struck the cell's main thread or process. */
  inMain: boolean
  /** Every worker that it struck. The death of a process strikes all of its threads. */
  workers: number[]
  pid: number | null
  signal: string | null
  exitCode: number | null
  /** One line that a person can act on. */
  message: string
  /** More lines, such as an error's stack or a sanitizer's report. */
  detail: string | null
  /** True if it struck the workload's serial baseline, and not the trial's own processes. */
  inBaseline?: boolean
  /** True for an error in a worker that followed a stopped one. A sweep shows any other fault before it. */
  suspected?: boolean
  /** The first line of the message of the error that was thrown, if one was. */
  thrown?: string
  /** Set if an instrument reported it. The report's stacks have its `number`. */
  report?: {
    number: number
    sanitizer?: 'address' | 'thread' | 'heap'
    kind?: string
    /** From the guarded heap: what happened to the block, and whether a garbage collection had freed it. */
    story?: string
    collected?: true
  }
  /** For a command: the process that it struck, and the test file that was running there or had just finished. */
  scene?: StruckProcess
  testFile?: string | null
  /** Set if tests were shown to fail only when their threads share one copy of a binary. */
  needsSharedBinary?: true
  /** Set if a command timed out after it had been idle for seconds. */
  wasIdle?: true
  /** If it ran out of memory: what filled the process, when it was last measured. */
  memory?: MemoryByKind
  /** Set if a binary that did not load lies behind it. */
  load?: FailedLoad
  /** Set if the fault is a broken rule of Node-API. */
  misuse?: Misuse
  /** What must happen for the fault to strike. Absent if plain use meets it. */
  condition?: Condition
}

export interface MemoryByKind {
  /** JavaScript's heap, in all threads. */
  heapBytes: number
  /** The rest that no file backs, which includes Buffers and WebAssembly. */
  nativeBytes: number
  /** The binaries that were loaded. */
  addons: string[]
}

/** What one run of a project's tests, as they are, showed of an addon. */
export interface TestsReach {
  /** The known runners whose tests called it. */
  runners: TestRunner[]
  /** The test files that called it, from the command's folder. */
  files: string[]
  /** How many other test files ran. */
  otherFiles: number
  /** Its exported functions that they called, such as `hash` or `Database.prototype.close`. */
  reached: string[]
  /** Those that nothing called. Null if the run failed, and so may have ended early. */
  unreached: string[] | null
}

export type TestRunner = 'vitest' | 'jest' | 'mocha' | 'ava' | 'node:test'

/** The folder that a test runner was started in, and what its flags said. */
export interface RunnerStart {
  folder: string
  config?: string
  root?: string
  /** The flag that asked for worker threads, as it was typed. */
  threadsFlag?: string
}

/** The process of a command that a fault struck, as it was at that moment. */
export interface StruckProcess {
  /** The folder that the command ran in. */
  folder: string
  /** Null if the process said nothing of itself, as one that is not Node does not. */
  binaries: string[] | null
  /** The runner whose test it was, whether that ran in a worker thread, and whether in a `vm` context. */
  test: { runner: TestRunner; inThread: boolean; inContext: boolean; finished: boolean; start?: RunnerStart } | null
  /** Whether the process had started worker threads. */
  hasWorkers: boolean
  /** Whether a worker that had to do with the fault was told to stop. */
  interrupted: boolean
  /** The binary that Node was loading when the fault struck. */
  loading?: string
}

export interface WorkerResult {
  /** Null for the cell's main thread. */
  worker: number | null
  kind: WorkerKind | 'main'
  pid: number | null
  /** Node's `threadId`: 0 on a process's main thread. */
  threadId: number | null
  layer: string | null
  exitCode: number | null
  signal: string | null
  /** Calls that returned. */
  calls: number
  /** Native binaries that it loaded, as absolute paths. */
  binaries: string[]
  /** Native binaries that it tried to load and could not. */
  loadErrors: { file: string; message: string }[]
  /** Milliseconds since the trial started. */
  startedMs: number | null
  callsStartedMs: number | null
  callsEndedMs: number | null
  endedMs: number | null
}

export interface Artifact {
  /** Relative to the folder that the trial's artifacts were moved to; in a cell's result, to the run folder. */
  path: string
  bytes: number
  sha256: string
}

/** What a trial of `stop-sweep` covered and found. */
export interface Sweep {
  sites: SiteCounts
  /** How many workers were held and stopped. One stop can cover several sites. */
  stops: number
  processes: number
  /** The loaded binaries that call V8 directly. Such calls cannot be swept. */
  usingV8: string[]
  /** Those in calls come first. Each has the evidence of the first process that showed it. */
  faults: (SweepFault & Pick<TrialResult, Ending | 'faults' | 'stacks' | 'stderr'>)[]
}

type Ending = 'outcome' | 'signal' | 'exitCode' | 'phase' | 'worker' | 'message'

/** The verdict on one trial, with its evidence. */
export interface TrialResult {
  /** From 0. */
  trial: number
  /** Whether the trial was as expected. A skipped trial is. */
  ok: boolean
  /** False if the mode was to interrupt workers, interrupted none, and saw no fault: such a trial proves nothing. */
  counts: boolean
  /** Set if the trial passed, but none of the mode's stops met a call in flight. */
  betweenCalls?: true
  outcome: Outcome
  /** These five are those of the fault that decided the outcome. */
  signal: string | null
  exitCode: number | null
  phase: Phase | null
  worker: number | null
  message: string | null
  /** If the trial is not `ok` although a fault was expected: how it differs from the expectation. */
  mismatch: string | null
  /** If the trial is `ok` although its faults were not expected: why they do not fail the run. */
  excused?: string
  layer: string | null
  /** ISO 8601. */
  startedAt: string
  durationMs: number
  compared: boolean
  /** The parts of its values that were not compared, because they differ between serial runs. */
  varying?: string[]
  /** Set if the workload itself kept the trial from testing the package. */
  flaw?: Flaw
  /** Only in a probe. */
  probeNotes?: ProbeNote[]
  faults: Fault[]
  workers: WorkerResult[]
  /** The cell's main thread, which in some modes calls the workload too. */
  main: WorkerResult | null
  stacks: Stack[]
  /** The test file that the struck worker of a command was running or had just finished, from the command's folder. */
  testFile?: string | null
  /** Under `--stress`: the native calls that were running when their test file ended. */
  unawaitedCalls?: UnawaitedCall[]
  /** Set for a command that had a fault. */
  scene?: StruckProcess
  /** Head and tail, marked where cut. Raw: a reporter must escape it. */
  stdout: string
  stderr: string
  /** Values of `ctx.metric()`, by name, from all workers. */
  metrics: Record<string, number[]>
  artifacts: Artifact[]
  /** The trial's working area, if it was kept. */
  keptFolder: string | null
  /** Only if the workload is a project's tests. */
  tests?: TestsReach
  /** Only in `stop-sweep`. */
  sweep?: Sweep
  /** Things worth saying that are not faults, such as why values were not compared. */
  notices: string[]
  /** Those of them that a program can act on. */
  codedNotices?: CodedNotice[]
}

/** The native calls from one place that were still running when their test file ended. */
export interface UnawaitedCall {
  pid: number
  runner: TestRunner
  /** From the command's folder. */
  testFile: string
  binary: string
  /** The stack that made them, innermost first. Empty if calls came too fast for it to be taken. */
  jsFrames: string[]
}
