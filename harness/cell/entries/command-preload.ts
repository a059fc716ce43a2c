// Every Node process and worker thread of a command loads this first, through NODE_OPTIONS.
import { NOTES_VARIABLE } from '../command/protocol.js'

// Deno obeys NODE_OPTIONS too, and needs a permission even to read a variable. A Node that is older than the harness
// supports also runs unwatched.
const canWatch = !process.versions.deno && typeof process.getBuiltinModule === 'function'
if (canWatch && (process.env[NOTES_VARIABLE] ?? 'off') !== 'off') require('../command/watch.js').watchThread()
// Nothing of ours stays in the cache, which test runners clear and compare.
delete require.cache[__filename]
