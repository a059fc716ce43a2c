// What a fault means for one use.

import { MODE_NAMES, MODES, type ModeName, modesWhere } from '../model/modes.js'
import { TESTS_MODES } from '../model/tests.js'
import type { Fault } from '../model/trial.js'
import { USES, type UseId } from '../model/uses.js'

/** `hidden` is a fault that the use has, but that its runner never shows because of how it ends its workers. */
export type EffectOnUse = 'counts' | 'hidden' | 'none'

export type JudgedFault = Pick<Fault, 'outcome' | 'phase' | 'condition' | 'inBaseline'>

/** The mode in which a fault struck. A trial also carries the faults of its serial baseline. */
export const modeOf = (mode: ModeName, { inBaseline }: JudgedFault): ModeName => (inBaseline ? 'serial' : mode)

/** Whether a mode's faults can count against a use. */
export function canCountAgainst(use: UseId, mode: ModeName): boolean {
  const { neededBy, alsoCountsAgainst } = MODES[mode].uses
  return neededBy.includes(use) || alsoCountsAgainst.includes(use)
}

export function effectOn(use: UseId, cellMode: ModeName, fault: JudgedFault): EffectOnUse {
  const mode = modeOf(cellMode, fault)
  if (!canCountAgainst(use, mode)) return 'none'
  // A test run ends before what each call loses can matter.
  if (fault.outcome === 'leaked' && fault.phase === 'call')
    return use === 'worker-pool' || use === 'child-process' ? 'counts' : 'none'
  const { ending } = USES[use]
  if (ending === 'killed') return fault.phase === 'exit' ? 'hidden' : 'counts'
  if (ending === 'exit') return 'counts'
  // These uses keep the package off the main thread, and their own modes show how the process then ends.
  if (MODES[mode].workers === 'main' && fault.phase === 'exit') return 'none'
  const wouldBeTerminated = fault.outcome === 'lingered' && fault.phase === 'teardown' && !terminates(mode)
  return wouldBeTerminated ? 'hidden' : 'counts'
}

/** The modes that must run before a use can be called clear. */
export function modesNeededBy(use: UseId, ofTests = false): ModeName[] {
  if (ofTests) return MODE_NAMES.filter((mode) => TESTS_MODES[mode]?.neededBy.includes(use))
  return modesWhere(({ uses }) => uses.neededBy.includes(use))
}

/** A thread that lingers in such a mode has outlived a request to stop. */
function terminates(mode: ModeName): boolean {
  return MODES[mode].interrupts || MODES[mode].terminatesIdle === true
}
