import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { crashedStack, type Evidence, frameIn, looksCorrupt } from '../evidence.js'

/** The collector frees what native code still uses. */
export const collectedWhileInUse: CauseDefinition = {
  code: 'collected-while-in-use',
  matchByContrast: comesWithCollections,
  remedy:
    'Hold a reference (napi_create_reference) to each object and buffer until native code has finished with it, or copy the data.',
  workarounds: [],
  lastResort:
    'Keep each argument, and the object whose method you call, in a variable that you use again after the call has finished.',
}

/** The collector also runs unasked, so the fault can strike in any mode. `collect` then shows it too. */
async function comesWithCollections({ mode, trial, binaries, contrast }: Evidence): Promise<Match | null> {
  const isForced = MODES[mode].pressure === 'collection'
  if (trial.phase === 'load' || binaries.length === 0) return null
  if (!isForced) {
    const forced = looksCorrupt(trial) && trial.phase === 'call' ? (await contrast('collections'))?.fault : null
    if (!forced || !looksCorrupt(forced)) return null
  }
  const plain = await contrast('one-at-a-time')
  if (plain?.fault !== null) return null
  const frame = frameIn(crashedStack(trial), binaries)
  const what = isForced ? 'It fails' : 'It also fails in collect,'
  return matched(
    `${what} with one call at a time if garbage is collected during and between the calls, and passes ${plain.trials} trials without that.${frame ? ` It crashed in ${frame}.` : ''}`,
    plain,
  )
}
