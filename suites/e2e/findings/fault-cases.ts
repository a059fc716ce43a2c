// Every fault fixture, with the one finding that each command must make of it.
import { expect } from 'vitest'
import { fixtureText } from '../check/support.js'
import { appOf, runUnder } from './support.js'

const LOADS = "require('addon')\nmodule.exports = () => 1"
const calling = (name) => `const addon = require('addon')\nmodule.exports = () => void addon.${name}()`
const workload = (name) => fixtureText(`causes/${name}.cjs`)

/** `exec` compares no values, measures no growth and makes no realms. */
const NOT_EXEC = ['run', 'check', 'scan']
/** These rows need flags that `scan` lacks, to choose their calls. */
const sanitized = (sanitizer) => ({ flags: ['--sanitizer', sanitizer], commands: ['exec', 'run', 'check'] })
/** `handover` checks Node-API's rules unasked. */
const WATCHED = { mode: 'handover', program: 'sequential', execFlags: ['--sanitizer', 'napi'] }

const misuse = (name, cause, place = name, program = 'sequential') => ({
  name: `misuse ${name}`,
  binary: 'misuse',
  calls: calling(name),
  ...WATCHED,
  program,
  cause,
  signature: `crash addon!${place}`,
})
const plain = (name, signature, cause = null) => ({
  name: `faults ${name}`,
  binary: 'faults',
  calls: calling(name),
  mode: 'serial',
  cause,
  signature,
})

/**
 * `name` is also the binary, the workload in fixtures/causes and the cause, unless the row gives another. A cause of null
 * means that none fits. `npm test` runs the `quick` rows.
 */
export const FAULT_CASES = [
  {
    name: 'abort-on-failure',
    quick: true,
    calls: workload('throw-during-teardown'),
    mode: 'terminate,stop-sweep',
    program: 'terminate',
    cause: 'unchecked-status',
    signature: 'abort-while-stopping addon',
  },
  { name: 'stale-function', quick: true, ...WATCHED, cause: 'used-after-teardown', signature: 'crash addon!subscribe' },
  { name: 'unloaded-code', calls: LOADS, mode: 'sequential', signature: 'unloaded addon' },
  { name: 'not-context-aware', calls: LOADS, mode: 'main-first', signature: 'second-load addon' },
  {
    name: 'silent-fallback',
    binary: 'not-context-aware',
    wrapper: 'fallback-wrapper',
    calls: LOADS,
    mode: 'main-first',
    commands: NOT_EXEC,
    signature: 'wrong-layer addon',
  },
  {
    name: 'realm-mismatch',
    wrapper: 'realm-wrapper',
    mode: 'realm',
    commands: NOT_EXEC,
    signature: /^error addon #\w{8}$/,
  },
  // `check` stops at a target that crashes as it loads, before any cell.
  {
    name: 'bad-exports',
    commands: ['exec', 'run', 'scan'],
    calls: LOADS,
    mode: 'serial',
    cause: null,
    signature: 'crash node while loading an addon',
  },
  {
    name: 'null-dereference',
    calls: calling('lookUp'),
    mode: 'main-first',
    cause: 'null-pointer',
    signature: 'crash addon!look_up',
  },
  {
    name: 'panic',
    calls: "module.exports = require('addon')",
    mode: 'serial',
    signature: 'abort addon!fixture::give_up',
  },
  {
    name: 'two-crashes',
    calls: calling('parse'),
    mode: 'serial,threads',
    program: 'threads',
    cause: null,
    signature: 'crash addon!parse',
  },
  {
    name: 'bad-input',
    calls: "const addon = require('addon')\nmodule.exports = () => addon.throws(1)",
    mode: 'serial',
    cause: 'panic',
    signature: /^abort addon!throws/,
  },
  {
    name: 'libuv-work',
    calls: `const addon = require('addon')
      module.exports = () => new Promise((done) => setTimeout(done, 30_000, addon.readLater(1)))`,
    mode: 'serial',
    cause: 'null-pointer',
    signature: 'crash addon!read_data',
  },
  {
    name: 'inlined-null',
    calls: "module.exports = require('addon')",
    mode: 'serial',
    cause: 'null-pointer',
    signature: 'crash addon!Count',
  },
  plain('segfault', 'crash addon!write_to_nowhere'),
  plain('segfaultOnThread', 'crash addon!write_to_nowhere'),
  plain('segfaultAtExit', 'crash addon!write_to_nowhere', 'teardown-order'),
  plain('abortNow', 'abort addon!abortNow'),
  plain('overflowStack', 'stack-overflow addon', 'stack-overflow'),
  plain('deadlock', 'hang addon!lock_twice'),

  { name: 'shared-handle', mode: 'main-first', signature: 'crash addon!create' },
  { name: 'not-reentrant', mode: 'overlap', signature: 'crash addon!complete' },
  { name: 'narrow-race', mode: 'hammer', cause: 'data-race', signature: 'crash addon!echo' },
  { name: 'data-race', mode: 'threads', commands: NOT_EXEC, signature: 'wrong-result addon' },
  {
    name: 'data-race-tsan',
    calls: workload('data-race'),
    mode: 'threads',
    ...sanitized('thread'),
    // Nothing makes a plain program's workers overlap, so it gets as many trials as `run`.
    execFlags: ['--repeat', '20', '--max-failures', '1'],
    ownFlags: ['--no-compare'],
    cause: 'data-race',
    signature: 'crash addon!sum',
  },
  {
    name: 'memcpy-race-tsan',
    calls: workload('data-race'),
    mode: 'threads',
    flags: ['--sanitizer', 'thread', '--iterations', '100'],
    commands: ['run', 'check'],
    cause: 'data-race',
    signature: 'wrong-result addon',
  },
  { name: 'collected-while-in-use', mode: 'collect', commands: NOT_EXEC, signature: 'crash addon!execute' },
  {
    name: 'heap-overflow-asan',
    calls: workload('heap-overflow'),
    mode: 'serial',
    ...sanitized('address'),
    cause: 'memory-error',
    signature: 'crash addon!dashes',
  },

  { name: 'throw-during-teardown', mode: 'terminate', signature: 'throw-while-stopping addon' },
  {
    name: 'panic-during-teardown',
    calls: workload('throw-during-teardown'),
    mode: 'terminate',
    cause: 'throw-during-teardown',
    signature: 'abort-while-stopping addon',
  },
  {
    name: 'throws-in-completion',
    calls: "const { twice } = require('addon')\nmodule.exports = () => new Promise((done) => twice(2, done))",
    mode: 'stop-sweep',
    commands: NOT_EXEC,
    cause: 'throw-during-teardown',
    signature: 'throw-while-stopping addon',
  },
  {
    name: 'memory-faults',
    quick: true,
    calls: calling('useAfterFree'),
    mode: 'serial',
    flags: ['--sanitizer', 'heap'],
    cause: 'memory-error',
    signature: 'crash addon!use_after_free',
  },
  {
    name: 'ordinary',
    calls: "const { boxed } = require('addon')\nmodule.exports = () => boxed(2)",
    mode: 'stop-sweep',
    commands: NOT_EXEC,
    cause: null,
    signature: /^error addon #/,
  },
  { name: 'unchecked-status', mode: 'stop-sweep', program: 'terminate', signature: 'abort-while-stopping addon' },
  {
    name: 'lock-left-held',
    calls: calling('count'),
    mode: 'stop-sweep',
    program: 'terminate',
    cause: 'teardown-deadlock',
    signature: 'hang addon!count',
  },
  { name: 'teardown-deadlock', mode: 'terminate', signature: 'hang addon!begin' },
  { name: 'teardown-order', mode: 'terminate', signature: 'abort addon!Database::~Database' },
  { name: 'freed-shared-state', mode: 'main-first', signature: 'crash addon!square' },
  {
    name: 'freed-shared-state-asan',
    // A second worker would use the freed table in its finalizer, which is another place.
    workers: 1,
    calls: workload('freed-shared-state'),
    mode: 'main-first',
    ...sanitized('address'),
    cause: 'freed-shared-state',
    signature: 'crash addon!square',
  },
  {
    name: 'held-open',
    mode: 'serial',
    execFlags: ['--timeout', '8s'],
    signature: 'held-open addon by thread-safe-function',
  },
  { name: 'pool-starved', mode: 'serial', signature: 'hang addon!take_lock' },
  {
    name: 'held-by-handle',
    calls: LOADS,
    mode: 'serial',
    execFlags: ['--timeout', '8s'],
    cause: 'held-open',
    signature: 'held-open addon by native-handle',
  },
  {
    name: 'leak-per-worker',
    calls: "require('addon').descriptor()\nmodule.exports = () => 1",
    mode: 'recycle',
    commands: NOT_EXEC,
    signature: 'leak addon at teardown',
  },

  misuse('envOnNativeThread', 'wrong-thread', 'ask_version'),
  misuse('sharedEnv', 'shared-handle', 'ask_version', 'main-first'),
  misuse('sharedReference', 'shared-handle', 'sharedReference', 'main-first'),
  misuse('staticReference', 'used-after-teardown', 'destroy_statics'),
  misuse('deletedReference', 'used-after-teardown'),
  misuse('releasedFunction', 'used-after-teardown', 'call_and_release'),
  misuse('closingFunction', 'used-after-teardown', 'call_until_closing'),
  misuse('failedOutput', 'unchecked-status'),
].map((row) => ({ binary: row.name, cause: row.name, calls: row.calls ?? workload(row.name), ...row }))

/** Only `check` has the budget to confirm every cause. The others may name none or say only how it crashed. */
export async function expectOneFinding(row) {
  const { binary, calls, wrapper, cause, signature, commands = ['exec', 'run', 'check', 'scan'] } = row
  const seen = {}
  for (const command of commands) {
    // A folder each, since a signature must not depend on it.
    const cwd = appOf(binary, {
      'calls.cjs': calls,
      ...(wrapper && { 'node_modules/addon/index.js': workload(wrapper) }),
    })
    const own = command === 'exec' ? row.execFlags : row.ownFlags
    const repeats = command === 'run' ? ['--repeat', '20', '--max-failures', '1'] : []
    const { findings, exitCode } = await runUnder(command, cwd, {
      ...row,
      flags: [row.flags ?? [], own ?? [], repeats].flat(),
    })
    const isUnnamed = (code) => ['unknown', 'null-pointer', 'panic'].includes(code) && command !== 'check'
    const codes = findings.map((finding) => finding.cause?.code ?? 'unknown')
    seen[command] = {
      exitCode,
      signatures: findings.map((finding) => finding.signature),
      otherCauses: codes.filter((code) => code !== (cause ?? 'unknown') && !isUnnamed(code)),
    }
  }
  const [first] = seen.run.signatures
  const wanted = { exitCode: 1, signatures: [signature instanceof RegExp ? first : signature], otherCauses: [] }
  expect(seen, JSON.stringify(seen)).toEqual(Object.fromEntries(commands.map((command) => [command, wanted])))
  expect(first).toMatch(signature)
}
