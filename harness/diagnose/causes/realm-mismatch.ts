import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import type { Evidence } from '../evidence.js'

/** JavaScript in a `vm` context does not recognise what the binary made outside it. */
export const realmMismatch: CauseDefinition = {
  code: 'realm-mismatch',
  matchByContrast: goneInOneRealm,
  remedy:
    'Test values from the binary with Array.isArray, util.types or an error code, not with instanceof or .constructor. Keep no constructor of one evaluation for the next.',
  workarounds: ['one-realm'],
}

async function goneInOneRealm({ mode, contrast }: Evidence): Promise<Match | null> {
  const shared = MODES[mode].newRealms ? await contrast('one-realm') : undefined
  if (shared?.fault !== null) return null
  return matched(
    `It fails when its JavaScript runs in a vm context, where the binary's errors and arrays have another realm's prototypes. It passes ${shared.trials} trials in the binary's own realm.`,
    shared,
  )
}
