import { isOwnCode } from '../../installed/folders.js'
import { createOwnerFinder } from '../../installed/owner.js'
import { counted, someOf } from '../../model/quantities.js'
import type { Holder } from '../../model/trial.js'
import type { CauseDefinition, Match } from '../cause.js'
import type { Evidence } from '../evidence.js'
import { heldLoop } from '../held-loop.js'

/** A thread-safe function, worker or handle keeps an event loop running when there is no more to do. */
export const heldOpen: CauseDefinition = {
  code: 'held-open',
  match: loopIsHeld,
  remedy:
    'Unref it while it has no work (napi_unref_threadsafe_function, uv_unref, worker.unref()), or offer a function that closes it.',
  workarounds: [],
  lastResort:
    "Call the package's function for closing or shutting down, if it has one. Otherwise end with worker.terminate() or process.exit() when all work is done.",
}

function loopIsHeld({ trial }: Evidence): Match | null {
  const loop = heldLoop(trial)
  if (loop === null) return null
  const ownerOf = createOwnerFinder(trial.scene?.folder ?? process.cwd())
  const inWords = ({ kind, name, count, file, place }: Holder): string => {
    if (file === null) return counted(count, name)
    const owner = isOwnCode(file) ? null : ownerOf(file)
    const whose = owner?.folder ? ` of ${[owner.package, owner.version].filter(Boolean).join(' ')}` : ''
    return `${counted(count, name)}${whose} ${kind === 'worker' ? 'started at' : 'whose callback is'} ${place}`
  }
  const when = trial.scene ? 'No JavaScript was running' : 'The calls finished'
  const subject = /^worker \d/.test(loop.thread) ? loop.thread : 'the process'
  const evidence = `${when}, but ${subject} is kept alive by ${someOf(loop.holders.map(inWords), 3)}.`
  if (loop.isCertain) return { evidence, doubt: null }
  return { evidence: `${evidence} It may have been waiting for work that was still to come.`, doubt: 'It timed out.' }
}
