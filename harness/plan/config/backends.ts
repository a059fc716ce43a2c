import type { BackendConfig, ResolvedBackend } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { resolveExpectation } from './expectations.js'
import { checkNames, matchNames } from './names.js'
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
      threadUnsafe: unsafe('threadSafe'),
      forkUnsafe: unsafe('forkSafe'),
      skip: backend.skip ?? null,
    }
  })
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
