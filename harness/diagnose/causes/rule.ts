// What a cause is made of, and what its rules see. No rule sees the name of a package or of a mode.
import { type CleanupStep, cleanupStepIn } from '../../host/runtime/node-symbols.js'
import type { Change, Fix } from '../../model/finding.js'
import type { MisuseRule } from '../../model/misuse.js'
import type { Stack } from '../../model/stack.js'
import type { Facts } from '../../verdict/facts.js'
import { addonIn, frameText } from '../../verdict/frames.js'
import type { Contrast } from '../experiments.js'

export interface CauseDefinition {
  /** Its name in reports and in the manual. */
  code: string
  /** The rules of Node-API whose breach is this cause. That is the surest evidence, so it is looked for first. */
  misuses?: MisuseRule[]
  /** Recognises the cause by what the processor refused. No other cause can account for that, so it is tried first. */
  matchSurely?: CauseRule
  /** Recognises the cause by what the trial left: messages, stacks or addresses. A contrast may confirm it. */
  match?: CauseRule
  /** Infers the cause from contrasts. That is weaker, so it is tried only after no cause's `match` has fitted. */
  matchByContrast?: CauseRule
  /** Says how it crashed, where no narrower cause fits. The first that fits is taken, and it has no rivals. */
  matchBroadly?: CauseRule
  /** The later causes whose evidence this one accounts for. Any other that fits too makes it a suspicion. */
  explains?: string[]
  /** The maintainer's fix. */
  remedy: string
  /** What a user can change meanwhile, the least trouble first. */
  workarounds?: Change[]
  /** What a user can do when none of those helps. No experiment can test it. */
  lastResort?: string
}

export interface Evidence extends Facts {
  /** The binaries under suspicion. */
  binaries: Binary[]
  /**
   * How trials end with one thing changed, or undefined if that is not known. It may take time, so a rule should check
   * everything else first.
   */
  contrast: (change: Change) => Promise<Contrast | undefined>
}

export interface Binary {
  file: string
  /** Null if the file's format cannot be read. */
  nodelete: boolean | null
  exported: string[]
  imported: string[]
}

/** Gives null if its cause does not fit. */
type CauseRule = (evidence: Evidence) => Promise<Match | null> | Match | null

export interface Match {
  /** What shows that the cause is at work. */
  evidence: string
  /** Why it is only a suspicion, or null. */
  doubt: string | null
  /** What a user can do in this very case. */
  fixes?: Fix[]
}

/** A match that rests on these contrasts. It is a suspicion unless each of them was clean for enough trials. */
export function matched(evidence: string, ...contrasts: (Contrast | undefined)[]): Match {
  if (contrasts.some((contrast) => contrast?.fault))
    return { evidence, doubt: 'The experiment that was to confirm it failed too, in another way.' }
  if (contrasts.includes(undefined)) return { evidence, doubt: 'No experiment was made to confirm it.' }
  const isConfirmed = contrasts.every((contrast) => contrast?.conclusive)
  return {
    evidence,
    doubt: isConfirmed ? null : 'The fault was seen too few times for an experiment to rule out luck.',
  }
}

/** Such as ` Passes 5 trials with one worker thread.`, or nothing if the contrast was not clean. */
export const passes = (contrast: Contrast | undefined, how: string): string =>
  contrast?.fault === null ? ` Passes ${contrast.trials} trials ${how}.` : ''

/** Such as ` in addon.node!parse (addon.c:12)`, or nothing if no addon is on the stack. */
export function where(stack: Stack | null | undefined, preposition = 'in'): string {
  const addon = addonIn(stack)
  return addon ? ` ${preposition} ${frameText(addon.frame)}` : ''
}

/** Set if the addon's code was running because its thread was ending. This holds for an addon without symbols too. */
export function cleanupStepOf(stack: Stack | null | undefined): CleanupStep | null {
  const addon = addonIn(stack)
  return stack && addon ? cleanupStepIn(stack.nativeFrames.slice(addon.called.length)) : null
}

/** The stack that freed the memory which AddressSanitizer saw used. */
export const freeingStack = ({ example }: Facts): Stack | undefined =>
  example.stacks.find(({ report }) => report?.freed)

export const ASSERTION = /Assertion [`'].*' failed|[Aa]ssertion[^\n]* failed[^\n]*/
