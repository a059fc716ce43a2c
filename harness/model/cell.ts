import { basename } from 'node:path'
import type { KnownFault } from './finding.js'
import type { ModeName, WorkerKind } from './modes.js'
import type { Expectation } from './outcome.js'
import type { Probe, TargetCode } from './probe.js'
import type { SweepOptions } from './sweep.js'
import type { UseId } from './uses.js'
import type { TestFileKind } from './workload.js'

export interface Range {
  min: number
  max: number
}

/** What one trial asks of the scheduler. Memory is in bytes. */
export interface CellResources {
  cores?: Range
  memory?: Range
  load?: number
}

/** A package that users depend on, with the names of those in which its binary may lie. */
export interface NativePackage {
  name: string
  holders: string[]
}

export interface CellBackend {
  name: string
  /** The layer that every worker must report, or null to accept any one layer. */
  layer: string | null
  /** Added to the inherited environment. */
  env: Record<string, string>
  /** The packages whose binaries must be loaded, and those whose binaries must not. */
  loads?: NativePackage[]
  neverLoads?: NativePackage[]
}

/** The group of the workloads that may use ports, or files outside their trial's folder. Their trials take turns. */
export const OUTSIDE = 'outside the trial'

export interface CellWorkload {
  name: string
  /** An absolute path. For a command, that of the folder in which it runs. */
  file: string
  /** Null leaves it to the module's own export, and then to the default. */
  compare: boolean | null
  tolerance: number | null
  resources: CellResources
  group: string | null
  /** Names of workloads whose cells, on the same backend, mode and runtime, must be `ok` first. */
  after: string[]
  /** Package names that the workload resolves from another folder than its own: name to absolute folder. */
  resolveFrom?: Record<string, string>
  /** Set if the file exports no function to call, and is run as a whole. */
  runAs?: TestFileKind
  /** Set if it is a project's tests, which this command runs. `file` is then the command's folder. */
  command?: string[]
  /** Why the file cannot be a workload. A run that selects it is refused. */
  refusal?: string
  /** Takes the place of the run's default. */
  iterations?: number
}

/** The subject of a cell in the mode `command`, or of one whose workload is a project's tests. */
export interface CellCommand {
  /** The program as the user typed it, then its arguments. No shell reads them. */
  argv: string[]
  /** It has the runner's own terminal, input, output and temporary folder, as under `exec`. Its output is not kept. */
  attached?: boolean
  /** It has a view of the project even if it is attached. */
  inView?: true
  /** It finds `node` on the user's `PATH`. Otherwise the cell's runtime comes first there. */
  usesOwnNode?: boolean
  /** Nobody is there to interrupt it. So it is killed, as hung, once it has long been idle and is known to be held. */
  unattended?: boolean
  /** Its addons' threads are delayed, and calls that a test file leaves running are named and held. */
  stress?: true
  /** An attached command's output is shown only once a run has failed. */
  quiet?: true
  /** Set if the cell's mode says where its tests run. `listsFor` are all the addons that one first run is to serve. */
  tests?: { listsFor?: TargetCode }
}

/** Each run under stress makes other choices. With this as its `--seed`, a first run makes the same. */
export const seedOfTrial = ({ seed }: Pick<Cell, 'seed'>, trial: number): number =>
  Number((BigInt(seed) + BigInt(trial)) % 2n ** 53n)

export interface Runtime {
  /** An absolute path to a Node, Bun or Deno binary. */
  path: string
  /** Such as `node 20.20.2`. */
  label: string
}

/** The `timeoutMs` of a cell that has no timeout. JSON has no Infinity. */
export const NO_TIMEOUT = Number.MAX_SAFE_INTEGER

export interface Limits {
  timeoutMs: number
  idleTimeoutMs: number | null
  maxMemoryBytes: number | null
  coreDumps: boolean
}

/** Which faults of a cell are reported without failing the run. Each text is the reason that reports give. */
export interface Excuses {
  /** For faults with the condition `stopped-while-loading`. */
  whileLoading?: string
  /** For faults that count against none of these uses. */
  outsideUses?: UseId[]
}

export const SANITIZERS = ['thread', 'address', 'napi', 'heap'] as const
export type Sanitizer = (typeof SANITIZERS)[number]

export const sanitizersOf = ({ sanitizer }: Pick<Cell, 'sanitizer'>): Sanitizer[] => [sanitizer ?? []].flat()

/** What can watch a cell from inside its processes. `watcher` sees Node-API's calls, and `napi` also checks them. */
export type InstrumentName = Sanitizer | 'watcher'

/** One backend × mode × workload, as plain JSON with all that is needed to run it again, here or on another host. */
export interface Cell {
  id: string
  backend: CellBackend
  mode: ModeName
  /** For a command, only its name, its folder and what it asks of the scheduler. */
  workload: CellWorkload
  /** Set if the mode is `command`, or the workload is a project's tests. */
  command?: CellCommand
  runtime: Runtime
  workers: number
  iterations: number
  seed: number
  /** In `random` cells, how each worker is started. */
  plan: WorkerKind[] | null
  /** How many trials to run. */
  repeat: number
  /** Ends the cell before its `repeat` after this many unexpected trials, or this many that waited for the timeout. */
  stopAfter?: {
    unexpected: number
    hangs: number
    /** It also ends once its trials have taken this long. */
    ms?: number
    /** It also ends after this many trials of a tight loop, if all passed and each made fewer calls than this. */
    slowCalls?: { trials: number; fewerThan: number }
  }
  /** Set for what isomatrix chose, from a measurement or a default. A resumed run keeps its record's choice. */
  chosenForUser?: { timeout?: true; trials?: true }
  /** Trial numbers to run before counting up from 0. A replay names the trials that failed. */
  firstTrials?: number[]
  expected: Expectation
  /** The faults that its serial baseline may have: the workload's expectation in `serial`, if that names any. */
  expectedSerially?: Expectation
  excuses?: Excuses
  /** From `--expect`. */
  known?: KnownFault[]
  limits: Limits
  sanitizer: Sanitizer | Sanitizer[] | null
  /** Instruments to run under, besides the sanitizer. */
  instruments?: InstrumentName[]
  /** For `stop-sweep`. Without it the whole workload is swept, on the largest budget. */
  sweep?: SweepOptions
  /** Makes the serial baseline even if values are not compared, for the layer and the binaries that it shows. */
  alwaysBaseline?: boolean
  /** Values that cannot be compared, such as those that differ between serial runs, give a notice and not a fault. */
  compareIfPossible?: boolean
  /** Set for a user's workload in a check, whose own code may be to blame for a fault: what is the package's. */
  target?: TargetCode
  probe?: Probe
  /** A workload file that the main thread loads before the mode starts, and never calls. */
  mainLoadsFirst?: string
  /** Folders of ours to which the cell really writes, even if they lie in the project. */
  sharedFolders?: string[]
  /** Why the cell cannot run here. */
  skip: string | null
}

/** One call of a file on the main thread, with nothing from any config. */
export function bareCell(file: string, runtime: Runtime, limits: Limits): Cell {
  return {
    id: basename(file),
    backend: { name: 'default', layer: null, env: {} },
    workload: { name: basename(file), file, compare: false, tolerance: null, resources: {}, group: null, after: [] },
    ...{ mode: 'serial', workers: 1, iterations: 1, seed: 0, plan: null, repeat: 1, sanitizer: null, skip: null },
    expected: { outcome: 'passed' },
    runtime,
    limits,
  }
}
