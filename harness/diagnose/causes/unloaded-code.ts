import { basename } from 'node:path'
import { asSignal } from '../../model/ending.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { crashedStack, type Evidence, isEnding } from '../evidence.js'

/** The binary's code is called after Node has unloaded it. */
export const unloadedCode: CauseDefinition = {
  code: 'unloaded-code',
  match: addressWasUnloaded,
  matchByContrast: goneWhenKeptLoaded,
  remedy: 'Link the addon with -z nodelete, or remove its thread destructors and callbacks in a cleanup hook.',
  workarounds: ['main-loads-first', 'processes'],
}

function addressWasUnloaded({ trial }: Evidence): Match | null {
  const address = crashedStack(trial)?.fault
  if (trial.outcome !== 'crashed' || !address?.unloaded) return null
  return matched(
    `A thread used ${basename(address.library ?? 'a library')} after Node had unloaded it with its last worker.`,
  )
}

/** For a crash whose address is unknown, as it is when the process cannot be traced. */
async function goneWhenKeptLoaded({ trial, binaries, contrast }: Evidence): Promise<Match | null> {
  const unloadable = binaries.find(({ nodelete }) => nodelete === false)
  if (asSignal(trial.signal) !== 'SIGSEGV' || !isEnding(trial) || crashedStack(trial) || unloadable === undefined)
    return null
  const pinned = await contrast('main-loads-first')
  if (pinned?.fault !== null) return null
  return matched(
    `${basename(unloadable.file)} lacks the NODELETE flag, and the crash after the calls is gone in ${pinned.trials} trials where the main thread keeps it loaded.`,
    pinned,
  )
}
