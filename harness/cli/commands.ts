import type { CommandHandler } from './invocation.js'
import { CHECK_WORDING, OPTIONS, type OptionGroup, type OptionSpec, SCOPE_OPTIONS } from './options.js'

export interface CommandSpec {
  /** The name and arguments, in Commander's syntax. */
  usage: string
  summary: string
  groups?: OptionGroup[]
  /** Options of this command alone. */
  options?: OptionSpec[]
  /** The few flags that most people need, with which its help starts. */
  mostUsed?: string[]
  /** What the overall help lists it under, unless it is one of the main commands. */
  heading?: string
  /** By config key: its own help for the options that it shares with `run`. */
  wording?: Record<string, string>
  examples?: string[]
  /** Its arguments are another program's command line, so flags that follow the first of them are not ours. */
  takesCommand?: boolean
  /** What follows `--` is the command that runs the project's tests. */
  takesTests?: boolean
  /** Lazy, so that a command pays only for its own imports. */
  load: () => Promise<{ default: CommandHandler }>
}

/** Every option of a command, the most used first. Each has its group, unless it is the command's own. */
export function optionsOf({
  options = [],
  groups = [],
  wording = {},
  mostUsed = [],
}: CommandSpec): { row: OptionSpec; group?: OptionGroup | 'mostUsed' }[] {
  const worded = (row: OptionSpec): OptionSpec => ({ ...row, help: wording[row.key ?? ''] ?? row.help })
  const all = [
    ...options.map((row) => ({ row: worded(row) })),
    ...groups.flatMap((group) => OPTIONS[group].map((row) => ({ row: worded(row), group }))),
  ]
  const first = mostUsed.flatMap((name) => all.filter(({ row }) => row.flags.split(' ')[0] === name))
  return [
    ...first.map(({ row }) => ({ row, group: 'mostUsed' as const })),
    ...all.filter((one) => !first.includes(one)),
  ]
}

const KNOWN_FAULT_OPTIONS = [
  { flags: '--record <file>', help: 'write the faults seen to this file, for --expect' },
  { flags: '--expect <file>', help: 'fail only on faults that this file does not have' },
]

export const COMMANDS: CommandSpec[] = [
  {
    usage: 'exec <command...>',
    summary: 'run your tests, or any command, and explain a crash or a hang',
    takesCommand: true,
    groups: ['reports'],
    options: [
      {
        flags: '--stress',
        help: 'make a rare or hidden fault fail the run, by checking memory and varying the timing',
      },
      { flags: '--seed <n>', key: 'seed', help: 'for the delays of --stress (default: a random one)' },
      { flags: '--try-fixes', help: 'after a failure, try other versions, Nodes and settings, and say which work' },
      { flags: '--allow-scripts', help: 'run the install scripts of what --try-fixes installs' },
      { flags: '--repeat <n>', key: 'repeat', help: 'run the command this many times' },
      {
        flags: '--duration <time>',
        key: 'duration',
        help: 'repeat it for this long; for --try-fixes, the budget (default: 10m)',
      },
      { flags: '--jobs <n>', key: 'jobs', help: 'repeats at once, with their output mixed (default: 1)' },
      {
        flags: '--timeout <time>',
        key: 'timeout',
        help: 'take its stacks and kill it after this long (default: never)',
      },
      {
        flags: '--runtime <path>',
        key: 'runtimes',
        list: 'repeated',
        help: 'put this program, or node@24, first on its PATH as node; repeatable',
      },
      ...[...OPTIONS.cells, ...OPTIONS.running].filter(({ key = '' }) =>
        ['maxMemory', 'sanitizer', 'coreDumps', 'maxFailures', 'out', 'keep'].includes(key),
      ),
      ...KNOWN_FAULT_OPTIONS,
    ],
    wording: {
      maxFailures: 'with 1, stop repeating at the first failure',
      maxMemory: 'kill it if its processes use more, such as 2G',
      keep: 'keep the temporary files of each run',
    },
    examples: [
      'isomatrix exec -- npm test',
      'isomatrix exec --stress -- npm test',
      'isomatrix exec --try-fixes -- npm test',
      'isomatrix exec --repeat 20 --timeout 2m -- vitest run --pool=threads',
    ],
    mostUsed: ['--stress', '--try-fixes', '--repeat', '--timeout'],
    load: () => import('./commands/exec.js'),
  },
  {
    usage: 'check [target] [workloads...]',
    takesTests: true,
    summary: 'test one addon: a package, name@version, folder or .node file (runs its code, with no sandbox)',
    groups: ['cells', 'running', 'reports'],
    options: [
      ...SCOPE_OPTIONS,
      { flags: '--versions <range>', help: 'search these published versions for the first without the fault' },
      { flags: '--allow-scripts', help: 'run the install scripts of a name@version' },
      { flags: '--with <name@version>', list: 'repeated', help: 'install this beside a name@version; repeatable' },
      ...KNOWN_FAULT_OPTIONS,
    ],
    wording: CHECK_WORDING,
    examples: [
      'isomatrix check bcrypt hash.cjs',
      'isomatrix check rollup@4.28.1/parseAst',
      'isomatrix check . -- npm test',
    ],
    mostUsed: ['--for', '--versions', '--repeat', '--record', '--expect'],
    load: () => import('./commands/check.js'),
  },
  {
    usage: 'scan [folder]',
    takesTests: true,
    summary: "find which of a project's dependencies are unsafe, and for what (runs their code, with no sandbox)",
    groups: ['reports'],
    options: [
      { flags: '--list', help: 'only list the addons, and run none of their code' },
      ...SCOPE_OPTIONS,
      ...KNOWN_FAULT_OPTIONS,
      { flags: '--config <file>', help: "the config with your workloads (default: the project's isomatrix.config.*)" },
      { flags: '--shard <i/n>', key: 'shard', help: 'one of n parts of the packages, such as 1/4' },
      ...[...OPTIONS.cells, ...OPTIONS.running].filter(({ key = '' }) =>
        [
          'mode',
          'seed',
          'repeat',
          'timeout',
          'maxMemory',
          'sanitizer',
          'runtimes',
          'jobs',
          'noSkips',
          'out',
          'resume',
          'keep',
        ].includes(key),
      ),
    ],
    wording: CHECK_WORDING,
    examples: [
      'isomatrix scan',
      'isomatrix scan -- npm test',
      'isomatrix scan --list',
      'isomatrix scan --for vitest-threads --expect addons.json',
    ],
    mostUsed: ['--list', '--for', '--record', '--expect'],
    load: () => import('./commands/scan.js'),
  },
  {
    usage: 'doctor',
    summary: 'say whether this machine can see everything, and if not, why',
    options: [{ flags: '--all', help: 'also list the modes and the reference layers' }],
    load: () => import('./commands/doctor.js'),
  },
  {
    usage: 'run [workloads...]',
    summary: 'call your code in threads and processes, on each backend; every combination is a cell',
    groups: ['matrix', 'cells', 'running', 'reports'],
    examples: [
      'isomatrix run parse.mjs --mode threads,terminate --repeat 20',
      'isomatrix run --config ci.json --reporter junit=report.xml',
      'isomatrix run --reference',
    ],
    mostUsed: ['--config', '--mode', '--backend', '--repeat'],
    heading: 'For a matrix of your own:',
    load: () => import('./commands/run.js'),
  },
  {
    usage: 'list [workloads...]',
    summary: 'show the cells and their expectations, without running them',
    groups: ['matrix', 'cells', 'running'],
    options: [{ flags: '--reporter <name>', help: 'pretty or json' }],
    examples: ['isomatrix list --reference --mode random,fork-after-parallel --seed 7'],
    mostUsed: ['--config', '--mode', '--backend'],
    heading: 'For a matrix of your own:',
    load: () => import('./commands/list.js'),
  },
  {
    usage: 'replay <run-folder> [cell]',
    summary: 'run again what failed, or one cell, with the same inputs',
    groups: ['reports'],
    options: [
      { flags: '--repeat <n>', key: 'repeat', help: 'trials of each cell (default: the ones that failed)' },
      { flags: '--timeout <time>', key: 'timeout', help: 'kill a trial after this long (default: as recorded)' },
      { flags: '--core-dumps', key: 'coreDumps', help: 'let crashing processes dump core' },
      ...OPTIONS.running.filter(({ key }) => key === 'jobs' || key === 'out' || key === 'keep'),
    ],
    examples: [
      'isomatrix replay .isomatrix/runs/latest',
      'isomatrix replay .isomatrix/runs/latest default/threads/load',
    ],
    heading: 'For recorded runs:',
    load: () => import('./commands/replay.js'),
  },
  {
    usage: 'report <run-folder>',
    summary: 'report a recorded run again, even one that was killed',
    groups: ['reports'],
    examples: ['isomatrix report .isomatrix/runs/latest --reporter html=report.html'],
    heading: 'For recorded runs:',
    load: () => import('./commands/report.js'),
  },
  {
    usage: 'merge <run-folders...>',
    summary: 'join the shards of a run into one record, and report it',
    groups: ['reports'],
    options: [{ flags: '--out <folder>', key: 'out', help: 'the merged run folder (default: a new one)' }],
    examples: ['isomatrix merge shard-1 shard-2 shard-3 --reporter html=report.html'],
    heading: 'For recorded runs:',
    load: () => import('./commands/merge.js'),
  },
  {
    usage: 'bench',
    summary: 'time the map/reduce example by worker count, mode and backend',
    options: [
      { flags: '--backend <names>', list: 'names', help: 'js, native (default: both)' },
      { flags: '--mode <names>', list: 'names', help: 'threads, processes (default: both)' },
      { flags: '--workers <counts>', list: 'names', help: 'besides 1 (default: 2, 4 and so on, up to the cores)' },
      { flags: '--rows <n>', help: 'rows of data (default: 100000)' },
      { flags: '--duration <time>', help: 'the least time to measure each point for (default: 1s)' },
      { flags: '--seed <n>', help: 'for the data and the model (default: 1)' },
      { flags: '--reporter <name[=file]>', list: 'repeated', help: 'pretty, json or html; repeatable' },
    ],
    examples: ['isomatrix bench --workers 2,4,8 --reporter html=scaling.html'],
    heading: 'Other:',
    load: () => import('./commands/bench.js'),
  },
]
