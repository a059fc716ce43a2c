import type { Condition } from './condition.js'
import type { Blame, Cause, Culprit, Finding, Reproduction } from './finding.js'
import type { Flaw } from './flaw.js'
import type { ModeName, WorkerKind } from './modes.js'
import type { CodedNotice } from './notices.js'
import type { Expectation, Outcome } from './outcome.js'
import type { TestsReach, TrialResult } from './trial.js'
import type { ProjectUses, UseId } from './uses.js'
import type { TestedVersion, VersionSearch } from './versions.js'

export interface Metric {
  values: number[]
  count: number
  min: number
  max: number
  mean: number
  median: number
}

export interface TrialCounts {
  /** Trials that count. */
  total: number
  unexpected: number
  outcomes: Partial<Record<Outcome, number>>
  /** If no trial had a fault: the fault rate is below this, at 95% confidence. */
  bound: number | null
  /** Passing trials in which no stop met a call in flight, if there are any. `bound` leaves them out. */
  betweenCalls?: number
  /** Of the trials with faults, those whose faults all had a condition, by the most easily met one. */
  conditions?: Partial<Record<Condition, number>>
}

/** What a cell repeats of the finding that its details show. */
export interface Explanation {
  cause: Cause | null
  culprit: Culprit | null
  blame?: Blame
  advice?: {
    /** A change to the test runner's config: a sentence, and the lines to paste. */
    now: { text: string; lines: string[] } | null
    /** The words of the command to run next. */
    next: string[] | null
  }
}

/** A cell's details are those of its first unexpected trial, else of its first fault, else of its first trial. */
export interface CellResult extends Omit<TrialResult, 'counts' | 'betweenCalls' | 'metrics'>, Explanation {
  id: string
  backend: string
  mode: ModeName
  workload: string
  runtime: string
  expected: Expectation
  plan: WorkerKind[] | null
  trials: TrialCounts
  /** The durations of all its trials, added up. */
  totalDurationMs: number
  metrics: Record<string, Metric>
  /** If its trials had several findings: a trial for each, with how many showed it. */
  byCulprit?: (TrialResult & Explanation & { count: number })[]
}

/** Where a result came from. */
export interface Provenance {
  versions: { isomatrix: string; node: string; v8: string; uv: string }
  host: { name: string; platform: string; arch: string; release: string; cpu: string; cores: number }
  gitCommit: string | null
  /** SHA-256 by absolute path, of workloads and of the native binaries that they loaded. */
  checksums: Record<string, string>
}

/** A fault of the last check of a target, whose cells have now passed. */
export interface GoneFault {
  signature: string
  cause: string | null
  /** What passed: the call sites at which a sweep stopped a worker, and the trials of other modes. */
  stops: number
  trials: number
  /** False if those are too few to rule out luck. */
  isSure: boolean
}

/** What `isomatrix check` concludes. */
export interface CheckSummary {
  target: string
  /** The name by which a workload imports the target. Null for a `.node` file. */
  specifier: string | null
  version: string | null
  /** The arguments with which `check` finds and loads the same target again. */
  targetArguments: string[]
  /** Whether the target is an ES module. */
  esModule: boolean
  /** The native binaries that the target loaded. Empty if it has no native code. */
  binaries: string[]
  /** The package that each of them belongs to. */
  owners: Omit<Culprit, 'via'>[]
  /** False if only loading was tested. */
  callsTested: boolean
  /** What the project's tests reached, if any of its workloads are tests under their own runner. */
  tests?: TestsReach
  gone?: GoneFault[]
  /** What kept its workloads from testing it, if anything did. Each is among the run's findings too. */
  flaws?: Flaw[]
  /** The run's findings in the target's cells. One with no known cause has the code `unknown`. */
  findings: { signature: string; cause: Cause; cells: string[]; reproduction: Reproduction | null }[]
  /** For each way that users run code, such as "Vitest threads", whether faults were seen. */
  uses: {
    id: UseId
    use: string
    verdict: 'faults' | 'no-faults-seen' | 'not-tested'
    /** The most easily met condition among its faults. Null for plain use, or with no fault. */
    condition: Condition | null
    detail: string
    /** The parts of `detail` that say more than rates, skipped modes and that only loading was tested. */
    notes?: string[]
  }[]
  /** With `--versions`: those that were tried, oldest first. */
  versions?: TestedVersion[]
  /** With `--versions`: the version at which the latest stretch of clean ones starts. */
  firstClean?: string | null
  /** With `--versions`: the oldest version that showed the fault. */
  firstFaulty?: string | null
  versionSearch?: VersionSearch
  /** If someone else's package failed: the arguments with which `check` looks for a version without the fault. */
  versionsArguments?: string[]
}

export type UseAnswer = CheckSummary['uses'][number]

/** What `isomatrix scan` concludes about one addon. */
export interface ScanEntry extends CheckSummary {
  /** The project, then each package through which it depends on this one. */
  via: string[]
  /** The first part of its cells' ids. */
  backend: string
  /** Whether it is the project's own code, such as a workspace. */
  isOwn: boolean
  /** Set if only the uses that the project was found to have can fail the scan. */
  projectUses?: ProjectUses
  /** Why it could not be checked at all. */
  problem: string | null
  /** Whether the problem is that it has no binary for this platform. */
  lacksBinary?: boolean
  /** The project's workload that throws as it loads, if that is the problem. */
  brokenWorkload: string | null
  /** The runtimes on which it could not be checked, though it could on another. */
  runtimeProblems: { runtime: string; problem: string }[]
  /** The workloads that were to make its calls. `file` is null for one that ships with isomatrix, and for a test `command`. */
  workloads: { name: string; file: string | null; command?: string[] }[]
  /** If no calls were tested: why, and a file to start a workload from, relative to the run folder. */
  noCalls: { why: string; starter: string | null } | null
}

/** Addons that each load alone, and fail when they are loaded in one process. */
export interface Clash {
  cell: string
  /** In the order in which they were loaded. */
  packages: { target: string; version: string | null }[]
  /** False if the fault did not come again, so that no package could be ruled out. */
  narrowed: boolean
}

export interface RunResult {
  formatVersion: 1
  ok: boolean
  /** False if the run was stopped before every cell had its result. */
  complete: boolean
  seed: number
  startedAt: string
  durationMs: number
  /** What the command exits with. */
  exitCode: number
  /** The run folder. */
  folder: string | null
  /** One for each distinct bug, the most urgent first. */
  findings: Finding[]
  cells: CellResult[]
  /** Ids of the cells that have no result. */
  unfinished: string[]
  notices: string[]
  /** Those of the notices that a program can act on. */
  codedNotices?: CodedNotice[]
  provenance: Provenance | null
  check: CheckSummary | null
  /** From `exec`: the words of the command that tries fixes for its findings. */
  next?: string[]
  /** Only from `scan`. */
  scan?: ScanEntry[]
  clashes?: Clash[]
  /** What a scan could not read, and where it may therefore have missed an addon. */
  gaps?: string[]
}
