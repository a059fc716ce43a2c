// The list of causes, and the choice among those that fit.

import { describeMisuse, describeStep, type Misuse } from '../../model/misuse.js'
import { nullPointer, panic, runtimeBug, stackOverflow, unsupportedCpu, withMessage } from './crashing.js'
import { freedSharedState, heldOpen, leakPerWorker, teardownOrder } from './ending.js'
import { evaluatedTwice, notContextAware, realmMismatch, silentFallback, unloadedCode } from './loading.js'
import { causeInReport, collectedWhileInUse, leakPerCall, memoryError } from './memory.js'
import { LOAD_CAUSES, matchOfLoad } from './not-loading.js'
import { poolStarved } from './pool.js'
import { type CauseDefinition, type Evidence, type Match, matched } from './rule.js'
import { dataRace, notReentrant, sharedHandle, usedAfterTeardown, wrongThread } from './sharing.js'
import { teardownDeadlock, throwDuringTeardown, uncheckedStatus } from './stopping.js'

/** A cause comes before those that it `explains`. */
export const CAUSES: CauseDefinition[] = [
  ...LOAD_CAUSES,
  wrongThread,
  usedAfterTeardown,
  silentFallback,
  notContextAware,
  unloadedCode,
  throwDuringTeardown,
  poolStarved,
  heldOpen,
  uncheckedStatus,
  teardownDeadlock,
  leakPerWorker,
  leakPerCall,
  collectedWhileInUse,
  notReentrant,
  dataRace,
  sharedHandle,
  realmMismatch,
  freedSharedState,
  unsupportedCpu,
  stackOverflow,
  panic,
  runtimeBug,
  nullPointer,
  teardownOrder,
  evaluatedTwice,
  memoryError,
]

/** One that `isBroad` says how it crashed, and not why, so it does not show that an addon is at fault. */
export type Diagnosis = Match & { cause: CauseDefinition; isBroad?: true }

/** Null if no cause fits. If several do, it is a suspicion of the first that names the others. */
export async function diagnose(evidence: Evidence): Promise<Diagnosis | null> {
  const { misuse, load } = evidence.fault
  const unloaded = load && CAUSES.find(({ code }) => code === load.problem.code)
  if (load && unloaded) return { cause: unloaded, ...matchOfLoad(load) }
  const guarded = CAUSES.find(({ code }) => code === causeInReport(evidence.fault))
  if (guarded) return { cause: guarded, ...matched(evidence.fault.report?.story ?? '') }
  const broken = misuse && CAUSES.find(({ misuses }) => misuses?.includes(misuse.rule))
  if (misuse && broken) return { cause: broken, ...matched(storyOf(misuse)) }
  const sure = await firstToFit('matchSurely', evidence)
  if (sure) return sure
  for (const rule of ['match', 'matchByContrast'] as const) {
    const fitting: Diagnosis[] = []
    for (const cause of CAUSES) {
      if (fitting.some((earlier) => earlier.cause.explains?.includes(cause.code))) continue
      const match = await cause[rule]?.(evidence)
      if (match) fitting.push({ cause, ...match })
    }
    const [first, ...others] = fitting
    const rivals = others.map(({ cause, evidence: why }) => `It fits ${cause.code} as well: ${why}`)
    if (first) return withMessage(rivals.length === 0 ? first : { ...first, doubt: rivals.join(' ') }, evidence)
  }
  return firstToFit('matchBroadly', evidence)
}

async function firstToFit(rule: 'matchSurely' | 'matchBroadly', evidence: Evidence): Promise<Diagnosis | null> {
  for (const cause of CAUSES) {
    const match = await cause[rule]?.(evidence)
    if (match) return { cause, ...match, isBroad: true }
  }
  return null
}

function storyOf(misuse: Misuse): string {
  const { rule, used, made, ended } = misuse
  const story = [
    `${rule === 'failed-output' ? 'left unset' : 'made'} ${describeStep(made)}`,
    ...(ended ? [`given up ${describeStep(ended)}`] : []),
  ]
  return `${describeMisuse(misuse)}, at ${used.place ?? 'an unknown place'}. It was ${story.join(', and ')}.`
}
