import type { Config, Overrides, Selection } from '../../model/config.js'
import { MODE_NAMES, type ModeName } from '../../model/modes.js'
import { splitNames } from './names.js'

const VARIABLES: Partial<Record<keyof Overrides, string>> = {
  backend: 'ISOMATRIX_BACKEND',
  mode: 'ISOMATRIX_MODE',
  seed: 'ISOMATRIX_SEED',
  jobs: 'ISOMATRIX_JOBS',
}

export interface Sources {
  config: Config
  /** What errors call the config, such as its file's name. */
  configName: string
  /** Where the config's relative paths start. */
  baseDir: string
  overrides: Overrides
  env: NodeJS.ProcessEnv
}

export interface Setting<T> {
  value: T
  /** The flag, variable or key that gave it, for errors. */
  where: string
  /** Where it starts, if it is a relative path. */
  baseDir: string
}

/** A key's value from the flags, else the environment, else the config. The first two may give it as text. */
export function settingOf<K extends keyof Config>(
  sources: Sources,
  key: K,
): Setting<NonNullable<Config[K]> | string> | null {
  const given = sources.overrides[key] as Config[K]
  if (given != null) return { value: given, where: flagOf(key), baseDir: process.cwd() }
  const variable = variableOf(sources, key)
  if (variable !== null) return variable
  const value = sources.config[key]
  return value == null ? null : { value, where: keyIn(sources, key), baseDir: sources.baseDir }
}

/** The names that a flag, else the environment, selects on one axis. */
export function selectionOf(sources: Sources, key: keyof Selection): Setting<string[]> | null {
  const given = sources.overrides[key]
  if (given !== undefined) return { value: given, where: flagOf(key), baseDir: process.cwd() }
  const variable = variableOf(sources, key)
  return variable && { ...variable, value: splitNames(variable.value) }
}

export const hasCommands = ({ config }: Sources): boolean => Object.keys(config.commands ?? {}).length > 0

/** The modes that a flag or a rule may name. */
export const knownModes = (sources: Sources): ModeName[] =>
  hasCommands(sources) ? [...MODE_NAMES, 'command'] : MODE_NAMES

/** Names a place in the config, for errors. */
export function keyIn(sources: Pick<Sources, 'configName'>, path: string): string {
  return `"${path}" of ${sources.configName}`
}

// A blank variable counts as unset, because CI systems pass one for an empty input.
function variableOf(sources: Sources, key: keyof Overrides): Setting<string> | null {
  const name = VARIABLES[key]
  const value = name && sources.env[name]?.trim()
  return name && value ? { value, where: name, baseDir: process.cwd() } : null
}

function flagOf(key: string): string {
  return `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`
}
