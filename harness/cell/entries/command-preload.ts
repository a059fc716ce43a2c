// Every Node process and worker thread of a command loads this first, through NODE_OPTIONS.
import { NOTES_VARIABLE } from '../command/protocol.js'

// A command may start a Node that is older than the harness supports. That one runs unwatched.
if ((process.env[NOTES_VARIABLE] ?? 'off') !== 'off' && typeof process.getBuiltinModule === 'function')
  require('../command/watch.js').watchThread()
// Nothing of ours stays in the cache, which test runners clear and compare.
delete require.cache[__filename]
