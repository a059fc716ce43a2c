import { USE_IDS } from '../model/uses.js'
import { DEFAULTS, SHORT_TIMEOUT_MS } from '../plan/config/defaults.js'

/**
 * `matrix` options choose the config, `cells` options shape the cells, `running` options say how trials are run,
 * and `reports` options what is written. A command takes whole groups.
 */
export type OptionGroup = 'matrix' | 'cells' | 'running' | 'reports'

export interface OptionSpec {
  /** In Commander's syntax. */
  flags: string
  help: string
  /** The config key that it overrides, with dots if nested. Its value arrives as text, and is checked there. */
  key?: string
  /** What a switch sets its key to, if not `true`. */
  sets?: boolean
  /** `names` are split at commas; both kinds add up when the flag is repeated. */
  list?: 'names' | 'repeated'
}

/** The one table behind the parser, `--help` and docs/commands.md. */
// biome-ignore format: a row a line
export const OPTIONS: Record<OptionGroup, OptionSpec[]> = {
  matrix: [
    { flags: '--config <file>', help: 'the config file (default: isomatrix.config.* in this folder)' },
    { flags: '--reference', help: 'the built-in backends and workloads, in place of a config' },
    { flags: '--shard <i/n>', key: 'shard', help: 'one of n parts of the cells, such as 1/4' },
    { flags: '--timings <run>', key: 'timings', help: 'an earlier run whose durations balance shards and give estimates' },
    { flags: '--host-profile <file>', key: 'hostProfile', help: "this host's speed and bandwidth, which scale the estimates" },
  ],
  cells: [
    { flags: '--backend <names>', key: 'backend', list: 'names', help: 'only these backends' },
    { flags: '--mode <names>', key: 'mode', list: 'names', help: 'these modes, in place of the configured ones' },
    { flags: '--workload <names>', key: 'workload', list: 'names', help: 'only these workloads' },
    { flags: '--runtime <path>', key: 'runtimes', list: 'repeated', help: 'a Node, Bun or Deno binary, or node@24, to run on; repeatable' },
    { flags: '--workers <n>', key: 'workers', help: `threads or processes in a cell (default: ${DEFAULTS.workers})` },
    { flags: '--iterations <n>', key: 'iterations', help: `calls by each worker (default: ${DEFAULTS.iterations})` },
    { flags: '--seed <n>', key: 'seed', help: `for inputs and plans; "random" picks one (default: ${DEFAULTS.seed})` },
    { flags: '--repeat <n>', key: 'repeat', help: `trials of each cell (default: ${DEFAULTS.repeat})` },
    { flags: '--timeout <time>', key: 'timeout', help: `kill a trial after this long (default: ${DEFAULTS.timeout})` },
    { flags: '--idle-timeout <time>', key: 'idleTimeout', help: 'kill a trial that makes no progress for this long' },
    { flags: '--max-memory <size>', key: 'maxMemory', help: 'kill a trial whose processes use more, such as 2G' },
    { flags: '--no-compare', key: 'compare', sets: false, help: 'do not compare values with those of a run on one thread' },
    { flags: '--sanitizer <names>', key: 'sanitizer', list: 'names', help: 'heap or napi for any addon; thread or address for one built with it' },
    { flags: '--core-dumps', key: 'coreDumps', help: 'let crashing processes dump core' },
    { flags: '--cores <n>', key: 'resources.cores', help: 'cores to reserve for each trial, such as 2 or 2-4' },
    { flags: '--memory <size>', key: 'resources.memory', help: 'memory to reserve for each trial, such as 1G or 1G-4G' },
    { flags: '--load <share>', key: 'resources.load', help: 'the share of the machine that a trial takes, from 0 to 1' },
  ],
  running: [
    { flags: '--jobs <n>', key: 'jobs', help: 'trials at once (default: what the machine has room for)' },
    { flags: '--duration <time>', key: 'duration', help: 'repeat trials until this much time has passed' },
    { flags: '--max-failures <n>', key: 'maxFailures', help: 'stop after this many cells were not as expected' },
    { flags: '--no-skips', key: 'noSkips', help: 'count a skipped cell as a failure' },
    { flags: '--out <folder>', key: 'out', help: 'the run folder (default: a new one in .isomatrix/runs)' },
    { flags: '--resume', key: 'resume', help: 'finish the run in --out, or else the latest run' },
    { flags: '--keep', key: 'keep', help: 'keep the working area of each trial' },
    { flags: '--executor <name>', key: 'executor', help: 'local, slurm or pbs (default: local)' },
    { flags: '--executor-arg <arg>', key: 'executorArgs', list: 'repeated', help: 'an argument for sbatch or qsub; repeatable' },
    { flags: '--batch-time <time>', key: 'batchTime', help: `work for one cluster job (default: ${DEFAULTS.batchTime})` },
    { flags: '--max-batches <n>', key: 'maxBatches', help: `the most cluster jobs to split into (default: ${DEFAULTS.maxBatches})` },
    { flags: '--batch-retries <n>', key: 'batchRetries', help: `times to submit a lost job's cells again (default: ${DEFAULTS.batchRetries})` },
  ],
  reports: [
    { flags: '--reporter <name[=file]>', key: 'reporters', list: 'repeated', help: 'pretty, json, junit, markdown, github or html; repeatable' },
  ],
}

/** For the commands that give an answer for each use. */
export const SCOPE_OPTIONS: OptionSpec[] = [
  { flags: '--for <uses>', list: 'names', help: `only these ways of running code: ${USE_IDS.join(', ')}` },
  {
    flags: '--strict',
    help: 'also fail on faults that strike only if a worker is stopped while it loads',
  },
]

/** What the flags of `run` mean for the commands that choose their own modes, trials and timeouts. */
export const CHECK_WORDING: Record<string, string> = {
  mode: 'these modes, in place of the default ones',
  workers: `threads or processes that make the calls (default: ${DEFAULTS.workers})`,
  maxFailures: 'stop after this many modes have shown a fault',
  noSkips: 'fail if a mode cannot run here',
  repeat: 'try each mode this many times, to find rarer faults (default: a few)',
  timeout: `kill a trial after this long (default: ${SHORT_TIMEOUT_MS / 1000}s, or ${DEFAULTS.timeout} if the workload is slow)`,
}
