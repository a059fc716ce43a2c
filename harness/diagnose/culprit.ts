import type { Owner } from '../installed/owner.js'
import type { Blame, Culprit } from '../model/culprit.js'
import { pointersIn } from './blame.js'
import { loadedBinaries, type Symptoms } from './evidence.js'

export interface Accused {
  /** The culprit, with its folder. */
  owner: Owner | null
  culprit: Culprit | null
  blame?: Blame
}

/** Names a package only if the evidence leaves no other. `hasNativeCause` says that some addon is surely at fault. */
export function findCulprit(trial: Symptoms, ownerOf: (binary: string) => Owner, hasNativeCause = false): Accused {
  const found = pointersIn(trial)
  const fallback = { binaries: loadedBinaries(trial), isCertain: true, reason: 'The cause lies in a loaded addon.' }
  const pointers = hasNativeCause && !(found?.isCertain && found.binaries.length > 0) ? fallback : found
  if (pointers === null) return { owner: null, culprit: null }
  const all = [...new Set(pointers.binaries)].map((binary) => ownerOf(binary))
  const placeOf = ({ folder, binary }: Owner): string => folder ?? binary
  const owners = all.filter((one, index) => all.findIndex((other) => placeOf(other) === placeOf(one)) === index)
  const owner = pointers.isCertain && owners.length === 1 ? (owners[0] as Owner) : null
  const elsewhere = laterCrashes(trial).map((binary) => ownerOf(binary).package)
  const others = [...new Set(elsewhere)].filter((name) => name !== owner?.package)
  const reason = pointers.reason + (others.length > 0 ? ` Other processes crashed in ${others.join(', ')}.` : '')
  const blame = { reason, suspects: owner ? [] : owners.map(withoutFolder) }
  return { owner, culprit: owner && withoutFolder(owner), blame }
}

/** The binaries in which a trial's processes crashed after the first had. */
function laterCrashes(trial: Symptoms): string[] {
  const [, ...later] = trial.stacks.filter(({ state }) => state === 'crashed')
  return later.flatMap((stack) => {
    const pointers = pointersIn({ ...trial, stacks: [stack] })
    return pointers?.isCertain ? pointers.binaries : []
  })
}

const withoutFolder = ({ folder: _, ...culprit }: Owner): Culprit => culprit
