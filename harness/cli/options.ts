import { DEFAULTS } from '../config/defaults.js'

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

/** The one table behind the parser, `--help` and the reference in docs/running.md. */
// biome-ignore format: a row a line
export const OPTIONS: Record<OptionGroup, OptionSpec[]> = {
  matrix: [
    { flags: '--config <file>', help: 'the config file (default: isomatrix.config.* in this folder)' },
    { flags: '--reference', help: 'the built-in backends and workloads, in place of a config' },
  ],
  cells: [
    { flags: '--backend <names>', key: 'backend', list: 'names', help: 'only these backends' },
    { flags: '--mode <names>', key: 'mode', list: 'names', help: 'these modes, in place of the configured ones' },
    { flags: '--workload <names>', key: 'workload', list: 'names', help: 'only these workloads' },
    { flags: '--workers <n>', key: 'workers', help: `threads or processes in a cell (default: ${DEFAULTS.workers})` },
    { flags: '--iterations <n>', key: 'iterations', help: `calls by each worker (default: ${DEFAULTS.iterations})` },
    { flags: '--seed <n>', key: 'seed', help: `for inputs and plans; "random" picks one (default: ${DEFAULTS.seed})` },
    { flags: '--repeat <n>', key: 'repeat', help: 'trials of each cell' },
    { flags: '--timeout <time>', key: 'timeout', help: `kill a trial after this long (default: ${DEFAULTS.timeout})` },
    { flags: '--idle-timeout <time>', key: 'idleTimeout', help: 'kill a trial that makes no progress for this long' },
    { flags: '--max-memory <size>', key: 'maxMemory', help: 'kill a trial whose processes use more, such as 2G' },
    { flags: '--no-compare', key: 'compare', sets: false, help: 'do not compare values with a serial reference run' },
    { flags: '--sanitizer <name>', key: 'sanitizer', help: 'thread or address, for addons built with it' },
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
  ],
  reports: [
    { flags: '--reporter <name[=file]>', key: 'reporters', list: 'repeated', help: 'pretty, json, junit, markdown, github or html; repeatable' },
  ],
}
