// What a trial of a project's tests tells the Node processes of its command, and what they note for it.
import type { TargetCode } from '../../model/probe.js'
import type { SweepPlan } from '../protocol.js'

/** The variable that holds `TestsOrders` as JSON. */
export const TESTS_VARIABLE = 'ISOMATRIX_TESTS'
/** In the trial's folder: `SignedTestsNote`s, as lines of JSON. */
export const TESTS_NOTES_FILE = 'tests.jsonl'
/** In the trial's folder: the `TestsSweep`, which can be too long for a variable. */
export const TESTS_SWEEP_FILE = 'tests-sweep.json'

/** How to change each process whose main script is `script`. */
export interface RunnerChange {
  script: string
  /** Flags to take from its arguments. Those that end in `=` have a value. */
  drops: string[]
  adds: string[]
  /** Set if the script is to run in worker threads, and not on the main thread. */
  hosted?: 'in-turn' | 'together'
}

export interface TestsOrders {
  folder: string
  /** Null for every addon. */
  watches: TargetCode | null
  changes: RunnerChange[]
  /** `list` notes the calls of the watched addons, `sweep` stops workers in them, and `visit` has another thread load each. */
  task: 'run' | 'list' | 'sweep' | 'visit'
  /**
   * What is changed about copies that run `together`. Each gets its own copy of the binary, or its own process, or they
   * run in turn while the binary stays loaded.
   */
  contrast?: { change: 'own-binary' | 'own-process' | 'in-turn'; binary: string }
}

export interface TestsSweep extends SweepPlan {
  /** While sites are only listed, a worker's number is that of its test file here. */
  files: string[]
  /** A worker that follows this many stops is not stopped itself. */
  mostStops: number
}

export type TestsNote =
  | { type: 'process'; script: string | null; hasChannel: boolean }
  | { type: 'exports'; binary: string; names: string[] }
  /** `isSetUp` marks a call that the package makes as it loads. */
  | { type: 'call'; binary: string; name: string; file: string | null; isSetUp: boolean }
  /** This thread and another had the binary loaded at the same time. */
  | { type: 'met'; binary: string }

export type SignedTestsNote = TestsNote & { pid: number; threadId: number }
