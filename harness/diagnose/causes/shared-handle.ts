import { HANDLE_FRAME, KEEPS_HANDLES, WRONG_ISOLATE } from '../../host/runtime/node-symbols.js'
import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { crashedStack, type Evidence, frameIn, framesOf, liesIn } from '../evidence.js'

const HANDLE_SYMBOL = /constructor|template|persistent/i

/** One thread uses another's JavaScript value. */
export const sharedHandle: CauseDefinition = {
  code: 'shared-handle',
  misuses: ['other-environment'],
  match: crashedInV8,
  remedy:
    'Move references to JavaScript values out of globals and statics, into instance data (napi_set_instance_data).',
  workarounds: ['processes', 'one-worker'],
}

async function crashedInV8({ mode, trial, binaries, contrast, alone: isAlone }: Evidence): Promise<Match | null> {
  const keeper = binaries.find(({ imported }) => imported.some((name) => KEEPS_HANDLES.test(name)))
  const severalThreads = MODES[mode].workers === 'threads'
  if (trial.outcome !== 'crashed' || keeper === undefined || !severalThreads) return null
  const stack = crashedStack(trial)
  const frame = frameIn(stack, binaries)
  const refusal = WRONG_ISOLATE.exec(trial.stderr)?.[0]
  const frames = framesOf(stack)
  const innermostOwn = frames.findIndex((each) => liesIn(each, binaries))
  const calledByAddon = innermostOwn === -1 ? [] : frames.slice(0, innermostOwn)
  const insideV8 = calledByAddon.some((each) => HANDLE_FRAME.test(each.function ?? ''))
  if (refusal === undefined && !insideV8) return null
  // A crash that goes away when workers are left to finish is a fault of teardown, not of sharing.
  // One that needs a tight loop is a race, in which V8 is only the first to meet the corrupt memory.
  const needsPlainRun = MODES[mode].interrupts || MODES[mode].pressure === 'tight-loop'
  if (refusal === undefined && needsPlainRun && !(await contrast('uninterrupted'))?.fault) return null
  const alone = await contrast('one-worker')
  if (!isAlone && alone?.fault !== null) return null

  const what = refusal ? `V8 stopped with "${refusal}"` : 'V8 crashed on a value from the addon'
  const globals = keeper.exported.filter((name) => HANDLE_SYMBOL.test(name) && !/[(<]|^_Z| /.test(name)).slice(0, 3)
  const suspects = globals.length > 0 ? ` Symbols to look at: ${globals.join(', ')}.` : ''
  const passes = alone ? ` Passes ${alone.trials} trials with one worker thread.` : ''
  return matched(`${what}${frame ? `, called from ${frame}` : ''}.${passes}${suspects}`, alone)
}
