// What to do about a crash whose cause says how it struck.
import { isOwnCode } from '../../installed/folders.js'
import type { Owner } from '../../installed/owner.js'
import type { Fix } from '../../model/finding.js'
import type { Diagnosis } from '../causes/index.js'

/** Puts the cause's own fixes after those that were shown to work, and before the other `general` ones. */
export function withCrashFixes(general: Fix[], diagnosis: Diagnosis | null, owner: Owner | null): Fix[] {
  if (!diagnosis?.isBroad) return general
  const remedy: Fix = { kind: 'code', text: diagnosis.cause.remedy, tried: null }
  return [
    ...(owner && isOwnCode(owner.folder ?? owner.binary) ? [remedy] : []),
    ...general.filter(({ confirmed }) => confirmed),
    ...(diagnosis.fixes ?? []),
    ...general.filter(({ confirmed }) => !confirmed),
  ]
}
