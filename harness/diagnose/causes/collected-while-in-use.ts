import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { crashedStack, type Evidence, frameIn, looksCorrupt, type Symptoms, threadsOf } from '../evidence.js'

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

/** The collector also runs unasked, so the fault can strike in any mode, even `serial`. `collect` then shows it too. */
async function comesWithCollections(evidence: Evidence): Promise<Match | null> {
  const { mode, trial, binaries, contrast } = evidence
  if (trial.phase === 'load' || binaries.length === 0) return null
  const isForced = MODES[mode].pressure === 'collection'
  const forced = isForced ? trial : await faultInCollect(evidence)
  if (!forced) return null
  const plain = await contrast('one-at-a-time')
  if (!plain && isForced) return null

  const frame = frameIn(crashedStack(trial), binaries)
  const place = frame ? ` It crashed in ${frame}.` : ''
  const what = `${isForced ? 'It fails' : 'It also fails in collect,'} with one call at a time if garbage is collected during and between the calls`
  if (plain?.fault === null) return matched(`${what}, and passes ${plain.trials} trials without that.${place}`, plain)
  // A fault that is too rare for a contrast run is itself what happens when the collector is left alone.
  if (callsOf(forced) > 0 || callsOf(plain?.fault ?? trial) === 0) return null
  const sooner = `${what}: in its very first call. When the collector is left to itself, it fails only later, or not at all.${place}`
  return plain ? matched(sooner) : matched(sooner, undefined)
}

async function faultInCollect({ trial, contrast }: Evidence): Promise<Symptoms | null> {
  const fault = looksCorrupt(trial) && trial.phase === 'call' ? (await contrast('collections'))?.fault : null
  return fault && looksCorrupt(fault) ? fault : null
}

/** How many calls returned. */
const callsOf = (trial: Symptoms): number => threadsOf(trial).reduce((sum, { calls }) => sum + calls, 0)
