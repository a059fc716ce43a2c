import { UsageError } from '../model/errors.js'
import { USE_IDS } from '../model/uses.js'
import type { Scope } from '../packages/check/plan.js'
import { matchNames } from '../plan/config/names.js'
import type { Invocation } from './invocation.js'

/** Reads `--for` and `--strict`. */
export function scopeOf(flags: Invocation['flags']): Scope {
  const names = flags.for as string[] | undefined
  if (names?.length === 0) throw new UsageError(`--for needs at least one use. Uses: ${USE_IDS.join(', ')}.`)
  return { uses: names ? matchNames(names, USE_IDS, 'use', '--for') : null, strict: flags.strict === true }
}
