import { randomInt } from 'node:crypto'
import { resolve } from 'node:path'
import { whyUnsupported } from '../../host/binaries.js'
import { currentRuntime } from '../../host/runtime/adapters.js'
import { SANITIZERS } from '../../model/cell.js'
import type { Config, Overrides, ResolvedConfig } from '../../model/config.js'
import { EXECUTOR_NAMES } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import type { ModeName } from '../../model/modes.js'
import { resolveBackends, selectBackends } from './backends.js'
import { resolveCommands, selectSubjects } from './commands.js'
import { DEFAULTS, MAX } from './defaults.js'
import { resolveRules } from './expectations.js'
import { matchName, matchNames } from './names.js'
import { knownModes, type Setting, type Sources, selectionOf, settingOf } from './settings.js'
import { parseBytes, parseDuration, parseInteger, parseShard } from './units.js'
import { resolveWorkloads } from './workloads.js'

export interface ResolveOptions {
  /** Where the config's relative paths start. By default, the current folder. */
  baseDir?: string
  /** What errors call the config. */
  configName?: string
  overrides?: Overrides
  env?: NodeJS.ProcessEnv
}

/** Applies the flags, the environment and the defaults to a config of the right shape, and checks what it names. */
export async function resolveConfig(config: Config, options: ResolveOptions = {}): Promise<ResolvedConfig> {
  const { baseDir = '.', configName = 'the config', overrides = {}, env = process.env } = options
  const sources: Sources = { config, configName, baseDir: resolve(baseDir), overrides, env }
  const settings = resolveSettings(sources)
  const modes = resolveModes(sources)
  const backends = resolveBackends(sources)
  const { workloads, names } = await resolveWorkloads(sources)
  const commands = resolveCommands(sources, names)
  const subjects = [...names, ...commands.map(({ name }) => name)]
  const profile = settingOf(sources, 'hostProfile')
  return {
    expect: resolveRules(sources, { backends: backends.map(({ name }) => name), workloads: subjects }),
    backends: selectBackends(backends, sources),
    ...selectSubjects(sources, { modes, workloads, commands }),
    unsupported: Object.fromEntries(
      modes.map((mode) => [mode, whyUnsupported(mode)]).filter(([, why]) => why !== null),
    ),
    ...settings,
    runtimes: await resolveRuntimes(sources),
    hostProfile: profile && (await import('../cost/profile.js')).readHostProfile(profile),
  }
}

function resolveModes(sources: Sources): ModeName[] {
  const declared = settingOf(sources, 'modes')
  const modes = declared ? matchNames(declared.value, knownModes(sources), 'mode', declared.where) : DEFAULTS.modes
  const selection = selectionOf(sources, 'mode')
  return selection ? matchNames(selection.value, knownModes(sources), 'mode', selection.where) : modes
}

export async function resolveRuntimes(sources: Sources): Promise<ResolvedConfig['runtimes']> {
  const setting = settingOf(sources, 'runtimes')
  if (setting === null) return [currentRuntime()]
  const { identifyRuntimes } = await import('../../host/runtime/identify.js')
  return identifyRuntimes([setting.value].flat(), setting.baseDir, setting.where.replace(/^--runtimes$/, '--runtime'))
}

type CountKey = 'workers' | 'iterations' | 'repeat' | 'jobs' | 'maxFailures' | 'maxBatches' | 'batchRetries'

export function resolveSettings(sources: Sources) {
  const read = <K extends keyof Config, T>(
    key: K,
    parse: (setting: Setting<NonNullable<Config[K]> | string>) => T,
  ): T | null => {
    const setting = settingOf(sources, key)
    return setting && parse(setting)
  }
  const count = (key: CountKey, max: number, min = 1) =>
    read(key, ({ value, where }) => parseInteger(value, where, min, max))
  const duration = (key: 'timeout' | 'idleTimeout' | 'duration' | 'batchTime') =>
    read(key, ({ value, where }) => parseDuration(value, where))
  const path = (key: 'out' | 'timings') => read(key, ({ value, baseDir }) => resolve(baseDir, value))
  const isOn = (key: 'coreDumps' | 'noSkips' | 'resume' | 'keep') => settingOf(sources, key)?.value === true
  return {
    workers: count('workers', MAX.workers) ?? DEFAULTS.workers,
    iterations: count('iterations', MAX.iterations) ?? DEFAULTS.iterations,
    seed: read('seed', seedOf) ?? DEFAULTS.seed,
    limits: {
      timeoutMs: duration('timeout') ?? parseDuration(DEFAULTS.timeout, 'the default timeout'),
      idleTimeoutMs: duration('idleTimeout'),
      maxMemoryBytes: read('maxMemory', ({ value, where }) => parseBytes(value, where)),
      coreDumps: isOn('coreDumps'),
    },
    sanitizer: read('sanitizer', sanitizerChoice),
    repeat: count('repeat', MAX.repeat) ?? DEFAULTS.repeat,
    durationMs: duration('duration'),
    maxFailures: count('maxFailures', MAX.cells),
    noSkips: isOn('noSkips'),
    jobs: count('jobs', MAX.jobs),
    reporters: read('reporters', reportersOf) ?? [],
    out: path('out'),
    resume: isOn('resume'),
    keep: isOn('keep'),
    shard: read('shard', ({ value, where }) => parseShard(value, where)),
    timings: path('timings'),
    executor: read('executor', ({ value, where }) => matchName(value, EXECUTOR_NAMES, 'executor', where)) ?? 'local',
    cluster: {
      args: read('executorArgs', ({ value }) => [value].flat()) ?? [],
      batchTimeMs: duration('batchTime') ?? parseDuration(DEFAULTS.batchTime, 'the default batch time'),
      maxBatches: count('maxBatches', MAX.batches) ?? DEFAULTS.maxBatches,
      retries: count('batchRetries', MAX.batchRetries, 0) ?? DEFAULTS.batchRetries,
    },
  }
}

/** One alone is stored as its name, as releases stored it. */
function sanitizerChoice({ value, where }: Setting<string | string[]>): ResolvedConfig['sanitizer'] {
  const names = matchNames(value, SANITIZERS, 'sanitizer', where).sort()
  const rivals = names.filter((name) => name !== 'napi')
  if (rivals.length > 1)
    throw new UsageError(
      `${where} names ${rivals.join(' and ')}, which each replace the allocator. Choose one of them.`,
    )
  return names.length > 1 ? names : (names[0] ?? null)
}

function seedOf({ value, where }: Setting<string | number>): number {
  return String(value).toLowerCase() === 'random' ? randomInt(2 ** 31) : parseInteger(value, where, 0, MAX.seed)
}

/** Each `name=file` with its file made absolute. */
function reportersOf({ value, baseDir }: Setting<string | string[]>): string[] {
  return [value].flat().map((spec) => spec.replace(/(?<==).+/s, (file) => resolve(baseDir, file)))
}
