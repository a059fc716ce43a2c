// The watcher with Node-API's rules switched on.
import { RULES_VARIABLE } from '../../cell/watcher.js'
import type { Instrument } from './instrument.js'
import { watcher } from './watcher.js'

export const napiRules: Instrument = {
  ...watcher,
  attach: (setup, folder) => watcher.attach({ ...setup, env: { ...setup.env, [RULES_VARIABLE]: '1' } }, folder),
}
