import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { crashedStack, type Evidence, frameIn } from '../evidence.js'

/** Calls that overlap on one thread get in each other's way. */
export const notReentrant: CauseDefinition = {
  code: 'not-reentrant',
  matchByContrast: onlyWhenCallsOverlap,
  remedy: 'Give each call its own state, queue the calls, or throw an error while another is in flight.',
  workarounds: ['one-at-a-time'],
}

const MAY_BE_THE_WORKLOAD =
  'The workload itself may share state between its calls. If it does, give each call its own, or leave this mode out.'

/** It comes after `collected-while-in-use`, which takes the faults that forced collections bring on too. */
async function onlyWhenCallsOverlap({ mode, trial, binaries, contrast }: Evidence): Promise<Match | null> {
  if (MODES[mode].pressure !== 'overlap' || trial.phase === 'load') return null
  const plain = await contrast('one-at-a-time')
  if (plain?.fault !== null) return null
  const frame = frameIn(crashedStack(trial), binaries)
  const match = matched(
    `It fails when calls overlap on one thread, and passes ${plain.trials} trials with one call at a time.${frame ? ` It crashed in ${frame}.` : ''}`,
    plain,
  )
  const isDoubtful = trial.outcome === 'wrong-result' || trial.faults[0]?.suspected
  return isDoubtful ? { ...match, doubt: MAY_BE_THE_WORKLOAD } : match
}
