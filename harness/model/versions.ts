// What `check --versions` finds.
import type { Condition } from './condition.js'
import type { ModeName } from './modes.js'

export interface Judgement {
  verdict: 'faults' | 'no-faults-seen' | 'not-tested'
  detail: string
}

export const VERSION_VERDICTS: Record<Judgement['verdict'], string> = {
  faults: 'faults seen',
  'no-faults-seen': 'no faults seen',
  'not-tested': 'not tested',
}

export interface TestedVersion extends Judgement {
  version: string
}

/** The finding that a search follows. */
export interface Trail {
  signature: string
  /** The signatures of that check's other findings, which say nothing of this one. */
  others: string[]
  cause: string
  condition: Condition | null
  /** The version whose whole check showed it. */
  version: string | null
  /** The cells that are run in other versions, each with the clean trials that it takes to call the fault gone. */
  cells: { id: string; mode: ModeName; trials: number }[]
}

export interface VersionSearch {
  range: string
  /** How many published versions are in the range. */
  published: number
  /** Null if no whole check showed a fault. */
  following: Trail | null
  /** The newest version that was clean. */
  lastClean: string | null
  /** Whether `firstClean` is newer than a version that has the fault. */
  isUpgrade: boolean
  /** The arguments of a whole check of `firstClean`, or else of `firstFaulty`. */
  wholeCheck: string[] | null
}
