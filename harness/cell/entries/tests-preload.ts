// Every Node process and worker thread loads this, through NODE_OPTIONS, when a command's tests are a workload.
import { TESTS_VARIABLE } from '../tests/protocol.js'

// As for the notes' preload, which says why.
const canWatch = !process.versions.deno && typeof process.getBuiltinModule === 'function'
const WATCHED = Symbol.for('isomatrix.tests')
if (canWatch && process.env[TESTS_VARIABLE] && !(WATCHED in process)) {
  Object.defineProperty(process, WATCHED, {})
  require('../tests/watch.js').watchTests()
}
delete require.cache[__filename]
