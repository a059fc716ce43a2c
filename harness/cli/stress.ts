// What `--stress` changes in `exec`.
import type { Cell, Sanitizer } from '../model/cell.js'
import type { Overrides } from '../model/config.js'
import { UsageError } from '../model/errors.js'

const SANITIZERS: Sanitizer[] = ['heap', 'napi']

/** Without `--seed`, each use makes other choices. */
export function stressOverrides(overrides: Overrides, isStressed: boolean): Overrides {
  if (!isStressed && overrides.seed !== undefined)
    throw new UsageError('--seed picks the choices of --stress. Add that, or leave it out.')
  if (!isStressed) return overrides
  const named = [overrides.sanitizer ?? []].flat().flatMap((names) => names.split(','))
  const other = named.find((name) => !SANITIZERS.some((own) => own === name))
  if (other !== undefined)
    throw new UsageError(`--stress brings the sanitizers heap and napi, and cannot have "${other}" too. Leave one out.`)
  return { ...overrides, sanitizer: SANITIZERS, seed: overrides.seed ?? 'random' }
}

export function underStress(cell: Cell, isRepeated: boolean): Cell {
  return { ...cell, command: cell.command && { ...cell.command, stress: true, ...(isRepeated && { quiet: true }) } }
}
