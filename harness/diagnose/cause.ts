// What each file in causes/ defines.
import type { MisuseRule } from '../model/misuse.js'
import type { Change, Contrast, Evidence } from './evidence.js'

export interface CauseDefinition {
  /** Its name in reports, and that of its page in docs/causes. */
  code: string
  /** The rules of Node-API whose breach is this cause. That is the surest evidence, so it is looked for first. */
  misuses?: MisuseRule[]
  /** Recognises the cause by what the trial left: messages, stacks or addresses. A contrast run may confirm it. */
  match?: Rule
  /** Infers the cause from contrast runs. That is weaker, so it is tried only after no cause's `match` has fitted. */
  matchByContrast?: Rule
  /** The maintainer's fix. */
  remedy: string | ((situation: Situation) => string)
  /** What a user can change meanwhile, the least trouble first. */
  workarounds: Change[]
  /** What a user can do when none of those helps. No contrast run can test it. */
  lastResort?: string
}

/** Gives null if its cause does not fit. A rule sees only evidence, never a package's name. */
type Rule = (evidence: Evidence) => Promise<Match | null> | Match | null

export interface Match {
  /** What shows that the cause is at work. */
  evidence: string
  /** Why it is only a suspicion, or null. */
  doubt: string | null
}

/** What a remedy may depend on, beside the cause. */
export interface Situation {
  /** Whether the code at fault is the user's own, and not an installed package. */
  isOwn: boolean
  /** Whether a workload of the user's throws even in `serial`. */
  workloadThrows: boolean
  /** Whether the workload's own state could have brought the fault on. */
  mayBeWorkload?: boolean
}

/** A match that rests on these contrast runs. It is a suspicion unless each of them was clean for enough trials. */
export function matched(evidence: string, ...contrasts: (Contrast | undefined)[]): Match {
  if (contrasts.some((contrast) => contrast?.fault))
    return { evidence, doubt: 'Its contrast run failed too, in another way.' }
  const isConfirmed = contrasts.every((contrast) => contrast?.conclusive)
  return {
    evidence,
    doubt: isConfirmed ? null : 'The fault was seen too few times for a contrast run to rule out luck.',
  }
}
