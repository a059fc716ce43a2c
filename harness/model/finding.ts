// A finding is one distinct bug. Every command reports its faults as findings.
import type { Condition } from './condition.js'
import type { FixSearch } from './fix-search.js'
import type { FaultOutcome } from './outcome.js'
import type { FileLine } from './stack.js'
import type { TestRunner, TrialResult } from './trial.js'

export interface Finding {
  /** The same for the same bug in any run, mode, command, folder or machine. */
  signature: string
  /** The signatures of the other faults that one misuse of Node-API brought on. */
  symptoms: string[]
  /** Null if it only explains why a command failed by itself, or names a call that nobody awaited. */
  outcome: FaultOutcome | null
  /** Whether it fails the run. */
  fails: boolean
  standing: Standing
  /** Why an `excused` finding does not fail the run. */
  excuse: string | null
  /** The least that it took to bring the fault on. */
  needs: Need
  /** How many trials showed it. */
  count: number
  /** The ids of the cells that showed it, the clearest first. */
  cells: string[]
  /** By cell, how many trials showed it. */
  counts: Record<string, number>
  culprit: Culprit | null
  blame: Blame
  cause: Cause | null
  /** The test file that it struck, from the command's folder. */
  testFile: string | null
  /** The user's line that made the call. */
  callSite: FileLine | null
  /** Set if that call was still running when the test file ended. `name` is that of the function which was called. */
  unawaited?: { name: string | null; runner: TestRunner }
  /** For the reader of the report, best first. */
  fixes: Fix[]
  /** The words of the command to run next. */
  next: string[] | null
  /** Only from `exec --try-fixes`. */
  fixSearch?: FixSearch
  reproduction: Reproduction | null
  example: Example
}

/** A `known` fault is in the file of `--expect`, and an `expected` one in the config. Only a `new` one fails a run. */
export const STANDINGS = ['new', 'known', 'expected', 'excused'] as const
export type Standing = (typeof STANDINGS)[number]

/** What it took to bring a fault on, the most easily met first. */
export const NEEDS = ['nothing', 'worker-thread', 'call-in-flight', 'stopped-while-loading'] as const
export type Need = (typeof NEEDS)[number]

/** A trial of the finding's first cell, with only what bears on this fault. */
export type Example = Pick<
  TrialResult,
  | 'trial'
  | 'outcome'
  | 'signal'
  | 'exitCode'
  | 'phase'
  | 'worker'
  | 'message'
  | 'faults'
  | 'stacks'
  | 'stdout'
  | 'stderr'
  | 'scene'
  | 'testFile'
  | 'keptFolder'
  | 'sweep'
>

export interface Culprit {
  /** The name that users depend on. For a binary in no package, its file name. */
  package: string
  version: string | null
  binary: string
  /** The project, then each package through which it depends on this one. Empty if it does not, or is the package. */
  via: string[]
}

export interface Blame {
  on: 'package' | 'runtime' | 'install' | 'your-code' | 'unknown'
  /** What points at the culprit, or why there is none. Empty for a fault that no addon is suspected of. */
  reason: string
  /** The packages that the evidence leaves possible, if it does not single one out. */
  suspects: Culprit[]
}

/** Why a fault strikes. */
export interface Cause {
  code: string
  evidence: string
  /** True if it was not confirmed, or if another cause fits as well. `evidence` then says which. */
  suspected: boolean
  /** What must happen for the fault to strike. Null unless workers that finish were seen to be clean. */
  condition: Condition | null
  /** The maintainer's fix. */
  remedy: string
  /** The best of the finding's fixes that a user of the package can apply. `tested` if luck was ruled out. */
  workaround: { text: string; tested: boolean } | null
}

export interface Fix {
  kind: 'upgrade' | 'runtime' | 'install' | 'setting' | 'code'
  text: string
  /** How the trials with this fix ended. Null if there were none. */
  tried: { failed: number; of: number } | null
  /** Set if those trials were enough to rule out luck. */
  confirmed?: true
  /** Set if the fault is still there, and only no longer shows. */
  hides?: true
  /** What to paste into the file that `text` names. */
  lines?: string[]
  /** The shell command with which `text` ends. */
  command?: string
  /** Set if that command only gets the package as it was published, so that a fresh install can stand for it. */
  reinstalls?: true
  /** The range of Node's versions that it asks for. */
  node?: string
  /** What it changes in a trial. */
  change?: Change
  /** The variables that it sets. */
  env?: Record<string, string>
  /** The flag that it gives to the test runner. */
  runnerFlag?: string
}

/** The one thing that an experiment does differently from a trial that failed. */
export type Change =
  | 'one-at-a-time'
  | 'collections'
  | 'one-worker'
  | 'uninterrupted'
  | 'one-evaluation'
  | 'one-realm'
  | 'main-loads-first'
  | 'processes'
  | 'rules'

/** A standalone script, and how often it showed the fault when it was run. */
export interface Reproduction {
  /** Relative to the run folder. */
  file: string
  failures: number
  runs: number
  /** The words that go before the script's path, if plain `node` will not do. */
  runWith?: string[]
}

/** What survives the rebuild of a stripped binary, besides the start of a signature. */
export interface Marks {
  /** The name by which JavaScript called the addon's function. */
  calledAs?: string
  /** `bad-address`, `arithmetic`, or a hash of the message with which the addon gave up. */
  endedBy?: string
}

/** A fault that may occur without failing a run. */
export interface KnownFault extends Marks {
  /** Absent if the file that it came from had no signatures. It then has `was`. */
  signature?: string
  /** If it was recorded by `check` or `scan`: the package that was tested. */
  package?: string
  /** It is new again once it strikes with less than this. */
  needs: Need
  cause?: string
  /** What a file without signatures knew of it. The cell has no backend, as in `threads/load`. */
  was?: { cell: string; outcome: FaultOutcome; signal?: string }
}

/** A fix that no trial has tested. */
export const untried = (kind: Fix['kind'], text: string, more: Partial<Fix> = {}): Fix => ({
  kind,
  text,
  tried: null,
  ...more,
})
