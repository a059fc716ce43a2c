import type { CellBackend } from '../../model/cell.js'
import type { BackendConfig, ResolvedBackend } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { resolveExpectation } from './expectations.js'
import { checkNames, matchNames } from './names.js'
import { resolveNativePackages } from './native-packages.js'
import { keyIn, type Sources, selectionOf } from './settings.js'

/** Every backend of the config, or the one named `default`. */
export function resolveBackends(sources: Sources): ResolvedBackend[] {
  const declared = Object.entries({ ...sources.config.backends, ...sources.overrides.backends })
  const entries: [string, BackendConfig][] = declared.length > 0 ? declared : [['default', {}]]
  checkNames(
    entries.map(([name]) => ({ name, source: keyIn(sources, `backends.${name}`) })),
    'backend',
  )
  return entries.map(([name, backend]) => {
    const unsafe = (rule: 'threadSafe' | 'forkSafe') => {
      const declaration = backend[rule] ?? true
      return declaration === true ? null : resolveExpectation(declaration, keyIn(sources, `backends.${name}.${rule}`))
    }
    return {
      name,
      layer: backend.layer ?? null,
      env: checkedEnv(backend.env ?? {}, keyIn(sources, `backends.${name}.env`)),
      ...loadRules(backend, (key) => keyIn(sources, `backends.${name}.${key}`), sources.baseDir),
      threadUnsafe: unsafe('threadSafe'),
      forkUnsafe: unsafe('forkSafe'),
      skip: backend.skip ?? null,
    }
  })
}

/** The part of a backend that its cells carry. */
export function cellBackendOf({ name, layer, env, loads, neverLoads }: ResolvedBackend): CellBackend {
  return { name, layer, env, ...(loads && { loads }), ...(neverLoads && { neverLoads }) }
}

function loadRules(
  { loads = [], neverLoads = [], skip }: BackendConfig,
  whereOf: (key: string) => string,
  baseDir: string,
): Pick<CellBackend, 'loads' | 'neverLoads'> {
  const both = loads.find((name) => neverLoads.includes(name))
  if (both) throw new UsageError(`"${both}" is in ${whereOf('loads')} and in its "neverLoads". Keep one.`)
  // A backend may be skipped because its package is not installed.
  if (skip !== undefined) return {}
  return {
    ...(loads.length > 0 && { loads: resolveNativePackages(loads, baseDir, whereOf('loads')) }),
    ...(neverLoads.length > 0 && { neverLoads: resolveNativePackages(neverLoads, baseDir, whereOf('neverLoads')) }),
  }
}

function checkedEnv(env: Record<string, string>, where: string): Record<string, string> {
  const bad = Object.entries(env).find(([name, value]) => !/^[^=]+$/.test(name) || `${name}${value}`.includes('\0'))
  if (bad === undefined) return { ...env }
  throw new UsageError(
    `Bad variable ${JSON.stringify(bad[0])} in ${where}. Give a name without "=", and text without a NUL character.`,
  )
}

/** The backends that the run selects. One that was asked for by name is never quietly skipped. */
export function selectBackends(backends: ResolvedBackend[], sources: Sources): ResolvedBackend[] {
  const selection = selectionOf(sources, 'backend')
  if (selection === null) return backends
  const known = backends.map(({ name }) => name)
  const names = matchNames(selection.value, known, 'backend', selection.where)
  const selected = backends.filter(({ name }) => names.includes(name))
  const missing = selected.find(({ skip }) => skip !== null)
  if (missing !== undefined) {
    throw new UsageError(`Backend "${missing.name}", named in ${selection.where}, cannot run here: ${missing.skip}`)
  }
  return selected
}
