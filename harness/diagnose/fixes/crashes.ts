// What to do about a crash whose cause says how it struck.
import { isOwnCode } from '../../installed/folders.js'
import type { Owner } from '../../installed/owner.js'
import type { Fix } from '../../model/finding.js'
import { untried } from '../../model/finding.js'
import type { Diagnosis } from '../causes/index.js'

/** Puts the cause's own fixes after those that were shown to work, and before the other `general` ones. */
export function withCrashFixes(general: Fix[], diagnosis: Diagnosis | null, owner: Owner | null): Fix[] {
  if (!diagnosis?.isBroad) return general
  const isOwn = owner !== null && isOwnCode(owner.folder ?? owner.binary)
  const remedy: Fix = untried('code', diagnosis.cause.remedy)
  const lacksUpgrade = owner !== null && !isOwn && !general.some(({ kind }) => kind === 'upgrade')
  return [
    ...(isOwn ? [remedy] : []),
    ...general.filter(({ confirmed }) => confirmed),
    ...(diagnosis.fixes ?? []),
    ...(lacksUpgrade ? [newestVersionOf(owner)] : []),
    ...general.filter(({ confirmed }) => !confirmed),
  ]
}

export const newestVersionOf = ({ package: name }: Owner): Fix =>
  untried('upgrade', `Try the newest version of ${name}. If it fails too, tell its maintainer.`)
