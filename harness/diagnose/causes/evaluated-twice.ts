import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import type { Evidence } from '../evidence.js'

/** The binary's JavaScript wrapper breaks when it is evaluated again. */
export const evaluatedTwice: CauseDefinition = {
  code: 'evaluated-twice',
  matchByContrast: goneWithOneEvaluation,
  remedy: "Leave the binary's exports unchanged in the JavaScript wrapper, or make the changes safe to repeat.",
  workarounds: ['one-evaluation'],
}

async function goneWithOneEvaluation({ mode, trial, contrast }: Evidence): Promise<Match | null> {
  const firstWorked = MODES[mode].reevaluates && (trial.main?.calls ?? 0) > 0
  const once = firstWorked ? await contrast('one-evaluation') : undefined
  if (once?.fault !== null) return null
  return matched(
    `It fails when its JavaScript is evaluated again over the loaded binary, and passes ${once.trials} trials with one evaluation.`,
    once,
  )
}
