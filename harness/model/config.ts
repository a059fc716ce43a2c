import type { CellBackend, CellCommand, CellWorkload, Limits, Runtime, Sanitizer } from './cell.js'
import type { ModeName } from './modes.js'
import type { Expectation, FaultOutcome, Phase } from './outcome.js'
import type { FileKind } from './workload.js'

export const EXECUTOR_NAMES = ['local', 'slurm', 'pbs'] as const
export type ExecutorName = (typeof EXECUTOR_NAMES)[number]

/** Text with a unit, such as `'90s'` or `'1h 30m'`, or a number of milliseconds. */
export type Duration = string | number

/** Text with a unit, such as `'512M'` or `'2G'`, or a number of bytes. */
export type ByteSize = string | number

/** The outcomes that can be expected. A skip or a failure of the harness never can. */
export type ExpectedOutcome = 'passed' | Exclude<FaultOutcome, 'harness-error'>

/** The outcome that a cell must have. Every fault seen must match. */
export interface ExpectationConfig {
  outcome: ExpectedOutcome | ExpectedOutcome[]
  /** Such as `'SIGABRT'`. */
  signal?: string | string[]
  exitCode?: number
  phase?: Phase
  /** A regular expression, or its source, that the cell's stderr must match. */
  stderr?: string | RegExp
  /** Where the fault must strike: the main thread, at least one worker, or every worker. */
  in?: 'main' | 'worker' | 'all-workers'
  /** A known fault that need not occur. */
  sometimes?: boolean
  reason?: string
}

/** An expectation for the cells that it names. An axis left out matches all. The last matching rule wins. */
export interface ExpectRule extends ExpectationConfig {
  backend?: string | string[]
  mode?: ModeName | ModeName[]
  workload?: string | string[]
}

export interface BackendConfig {
  /** The layer that every worker must report. */
  layer?: string
  /** The environment variables that choose this backend. */
  env?: Record<string, string>
  /** Packages whose native binary must be loaded. */
  loads?: string[]
  /** Packages whose native binary must not be loaded. */
  neverLoads?: string[]
  /** `true`, or what happens when several threads of one process call at once. */
  threadSafe?: true | ExpectationConfig
  /** `true`, or what happens in a fork(2) child of a process that has already called. */
  forkSafe?: true | ExpectationConfig
  /** Why the backend cannot run here. Its cells are skipped, and asking for it by name is an error. */
  skip?: string
}

/** What one trial asks of the scheduler. */
export interface ResourcesConfig {
  cores?: number | { min: number; max: number }
  memory?: ByteSize | { min: ByteSize; max: ByteSize }
  /** From 0 to 1. The loads of running trials never add up to more than 1. */
  load?: number
}

export interface WorkloadConfig {
  /** Relative to the config file. */
  file: string
  /** What the file is, where its source misleads. */
  runAs?: FileKind
  /** False for a workload that asserts for itself, or whose values differ from run to run. */
  compare?: boolean
  /** The relative difference allowed between floats. */
  tolerance?: number
  resources?: ResourcesConfig
  /** Trials of workloads in one group never overlap. */
  group?: string
  /** Workloads that must be `ok` first, on the same backend and mode. */
  after?: string | string[]
}

/** What `isomatrix.config.*` exports. */
export interface Config {
  /** For editors, in a JSON config. */
  $schema?: string
  /** Files or globs, named by their base names; or files by name. */
  workloads?: string | (string | WorkloadConfig)[] | Record<string, string | WorkloadConfig>
  /** Commands by name, each a program and its arguments. They run once for each backend and runtime. */
  commands?: Record<string, string[]>
  /** For `scan`: workloads or test files, by the name of the package that they call. */
  packages?: Record<string, string | (string | WorkloadConfig)[]>
  backends?: Record<string, BackendConfig>
  modes?: ModeName[]
  expect?: ExpectRule[]
  /** Threads or processes in a cell. */
  workers?: number
  /** Calls by each worker. */
  iterations?: number
  seed?: number | 'random'
  /** When a trial is killed. */
  timeout?: Duration
  /** How long a trial may go without finishing a call or sending a heartbeat. */
  idleTimeout?: Duration
  /** For all the processes of a trial together. */
  maxMemory?: ByteSize
  coreDumps?: boolean
  /** `heap` guards memory and `napi` checks Node-API's rules, in any addon. The others are for addons built with them. */
  sanitizer?: Sanitizer | Sanitizer[]
  /** False makes no serial baseline for any workload. */
  compare?: boolean
  /** Trials of each cell. */
  repeat?: number
  /** Repeats trials until this much time has passed. */
  duration?: Duration
  /** Stops the run after this many cells were not as expected. */
  maxFailures?: number
  /** Makes a skipped cell a failure. */
  noSkips?: boolean
  /** Trials at once. */
  jobs?: number
  /** For workloads that do not state their own. */
  resources?: ResourcesConfig
  /** Such as `'pretty'` or `'junit=report.xml'`. */
  reporters?: string[]
  /** The run folder. */
  out?: string
  /** Runs only the cells that the run folder has no result for. */
  resume?: boolean
  /** Keeps the working area of each trial. */
  keep?: boolean
  /** The Node binaries that cells run on. By default, the one that runs isomatrix. */
  runtimes?: string[]
  /** One part of the cells, such as `'1/4'`. */
  shard?: string
  /** An earlier run's folder, or its result.json, whose durations give the cells their costs. */
  timings?: string
  /** A JSON file with this host's `speed` and `bandwidth`, which scale the estimates. */
  hostProfile?: string
  /** Where cells run. */
  executor?: ExecutorName
  /** More arguments for `sbatch` or `qsub`. */
  executorArgs?: string[]
  /** About how much work goes into one cluster job. */
  batchTime?: Duration
  /** The most cluster jobs that the cells are split into. */
  maxBatches?: number
  /** How many times the cells of a cluster job that is lost are submitted again. */
  batchRetries?: number
}

/** Narrows a matrix to the names given, in any letter case. `mode` may also name modes that the config does not. */
export interface Selection {
  backend?: string[]
  mode?: string[]
  workload?: string[]
}

/** What the command line says. It beats the environment and the config, and its paths start from the current folder. */
export type Overrides = Partial<Config> & Selection

export interface ResolvedBackend extends CellBackend {
  /** What a cell that breaks the rule must do; null if the backend is safe. */
  threadUnsafe: Expectation | null
  forkUnsafe: Expectation | null
  skip: string | null
}

/** A command with its name, the folder in which it runs, and what it asks of the scheduler. */
export interface NamedCommand extends CellCommand, Partial<Pick<CellWorkload, 'resources' | 'group' | 'after'>> {
  name: string
  cwd: string
}

/** Null matches every name. */
export interface ResolvedRule {
  backends: string[] | null
  modes: ModeName[] | null
  workloads: string[] | null
  expected: Expectation
}

/** A checked config with the flags, the environment and the defaults applied, as plain JSON. Paths are absolute. */
export interface ResolvedConfig {
  backends: ResolvedBackend[]
  modes: ModeName[]
  workloads: CellWorkload[]
  /** Only if the config has any. */
  commands?: NamedCommand[]
  runtimes: Runtime[]
  /** Why a mode cannot run on this machine. */
  unsupported: Partial<Record<ModeName, string>>
  expect: ResolvedRule[]
  workers: number
  iterations: number
  seed: number
  limits: Limits
  sanitizer: Sanitizer | Sanitizer[] | null
  repeat: number
  durationMs: number | null
  maxFailures: number | null
  noSkips: boolean
  jobs: number | null
  /** Empty if none was asked for. */
  reporters: string[]
  out: string | null
  resume: boolean
  keep: boolean
  /** `index` is from 1. */
  shard: { index: number; count: number } | null
  timings: string | null
  hostProfile: { speed: number; bandwidth: number | null } | null
  executor: ExecutorName
  cluster: { args: string[]; batchTimeMs: number; maxBatches: number; retries: number }
}
