import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ADVICE, chooseWorkaround } from '../../harness/check/causes/advice.js'
import { diagnose } from '../../harness/check/causes/rules.js'
import { trialsToTell } from '../../harness/check/contrast.js'
import { CHECK_MODES, withDefaultTrials } from '../../harness/check/plan.js'
import { answerUses } from '../../harness/check/uses.js'
import { ROOT } from '../support/cli.js'
import { docText } from '../support/docs.js'

const FILE = '/p/a.node'
const binary = (more) => ({ file: FILE, nodelete: false, exported: [], imported: ['napi_create_reference'], ...more })
const worker = (more) => ({ calls: 10, binaries: [FILE], loadErrors: [], ...more })
const stack = (state, frames, fault = null) => ({ thread: 'worker 0', state, frames, fault })
const trial = (outcome, more) => ({
  outcome,
  signal: null,
  phase: 'call',
  faults: [],
  workers: [worker()],
  main: null,
  stacks: [],
  stderr: '',
  ...more,
})
const crash = (more) => trial('crashed', { signal: 'SIGSEGV', ...more })

const clean = { trials: 5, fault: null }
const fails = (fault) => ({ trials: 1, fault })
const answering = (contrasts) => async (change) => contrasts[change]

const refused = worker({ binaries: [], loadErrors: [{ file: FILE, message: 'Module did not self-register' }] })
const thrown = crash({ signal: 'SIGABRT', stderr: "terminate called after throwing an instance of 'Napi::Error'" })
const fatal = crash({
  signal: 'SIGABRT',
  phase: 'teardown',
  stderr: 'FATAL ERROR: Error::ThrowAsJavaScriptException napi_throw',
})
const unlocked = crash({ stderr: 'FATAL ERROR: HandleScope Entering the V8 API without proper locking in place' })
const inV8 = crash({
  stacks: [stack('crashed', ['node!v8::Function::Call+0x1', 'node!napi_call_function+0x2', 'a.node!run+0x3'])],
})
const inAddon = crash({ stacks: [stack('crashed', ['a.node!run+0x3', 'node!v8::Function::Call+0x1'])] })
const unloaded = crash({ stacks: [stack('crashed', [], { library: FILE, unloaded: true })] })
const untraced = crash({ phase: 'teardown' })
const stuck = trial('deadlocked', {
  stacks: [stack('waiting on a lock', ['libc.so.6!pthread_mutex_lock+0x1', 'a.node+0x2'])],
})
const idlePool = trial('lingered', { phase: 'teardown', stacks: [{ ...stuck.stacks[0], thread: 'pool' }] })
const spinning = trial('timed-out', { stacks: [stack('running', ['a.node!spin+0x1'])] })

test.for([
  ['not-context-aware', 'threads', trial('failed', { workers: [refused] }), {}],
  ['unknown', 'threads', trial('failed'), {}],
  ['silent-fallback', 'threads', trial('wrong-layer', { workers: [worker(), refused] }), {}],
  ['unknown', 'threads', trial('wrong-layer'), {}],
  ['unloaded-code', 'terminate', unloaded, {}],
  ['unloaded-code', 'threads', untraced, { 'main-loads-first': clean }],
  ['unknown', 'threads', untraced, { 'main-loads-first': fails(untraced) }],
  ['unknown', 'threads', untraced, { 'main-loads-first': clean }, { nodelete: true }],
  ['throw-during-teardown', 'terminate', thrown, { uninterrupted: clean }],
  ['throw-during-teardown', 'exit-busy', fatal, { uninterrupted: fails(unloaded) }],
  ['unknown', 'terminate', thrown, { uninterrupted: fails(thrown) }],
  ['unknown', 'terminate', thrown, { uninterrupted: fails(inV8) }],
  ['unknown', 'threads', thrown, {}],
  ['shared-handle', 'terminate', unlocked, { 'one-worker': clean }],
  ['shared-handle', 'main-first', inV8, { 'one-worker': clean }],
  ['unknown', 'main-first', inV8, { 'one-worker': clean }, { imported: [] }],
  ['unknown', 'threads', unlocked, { 'one-worker': fails(unlocked) }],
  ['unknown', 'threads', inAddon, { 'one-worker': clean }],
  ['unknown', 'terminate', inV8, { 'one-worker': clean, uninterrupted: clean }],
  ['unknown', 'fork', inV8, { 'one-worker': clean }],
  ['teardown-deadlock', 'exit-busy', stuck, { uninterrupted: clean }],
  ['unknown', 'exit-busy', stuck, { uninterrupted: fails(stuck) }],
  ['unknown', 'threads', stuck, {}],
  ['unknown', 'threads', idlePool, {}],
  ['teardown-deadlock', 'threads', { ...stuck, phase: 'teardown' }, {}],
  ['unknown', 'terminate', spinning, { uninterrupted: clean }],
  ['data-race', 'threads', trial('failed', { stderr: 'WARNING: ThreadSanitizer: data race' }), {}],
  ['data-race', 'threads', trial('wrong-result'), { processes: clean, 'one-worker': clean }],
  ['unknown', 'threads', trial('wrong-result'), { processes: fails(trial('wrong-result')), 'one-worker': clean }],
  ['unknown', 'reevaluate', trial('failed'), { 'one-evaluation': clean }],
  ['evaluated-twice', 'reevaluate', trial('failed', { main: worker() }), { 'one-evaluation': clean }],
  ['unknown', 'reevaluate', trial('failed', { main: worker() }), { 'one-evaluation': fails(trial('failed')) }],
])('row %# is %s in %s', async ([code, mode, trial, contrasts, flags]) => {
  const diagnosis = await diagnose({ mode, trial, binaries: [binary(flags)], contrast: answering(contrasts) })
  expect(diagnosis.code).toBe(code)
})

test.for([
  ['the first that worked', 'unloaded-code', { 'main-loads-first': clean }, /main thread.*5 trials/, true],
  [
    'not one that failed',
    'unloaded-code',
    { 'main-loads-first': fails(unloaded), processes: clean },
    /child proc/,
    true,
  ],
  ['untested if no run could tell', 'unloaded-code', {}, /main thread/, false],
])('the workaround is %s', async ([, code, contrasts, text, tested]) => {
  const workaround = await chooseWorkaround(code, { mode: 'threads', contrast: answering(contrasts) })
  expect(workaround).toEqual({ text: expect.stringMatching(text), tested })
})

test('no workaround is offered if all failed, or on a guess', async () => {
  expect(await chooseWorkaround('shared-handle', { mode: 'threads', contrast: async () => fails(inV8) })).toBeNull()
  expect(await chooseWorkaround('unknown', { mode: 'threads', contrast: answering({}) })).toBeNull()
})

test('a rarer fault needs more clean trials before a change is said to end it', () => {
  expect([1, 0.5, 0.2, 0.1, 0.05].map(trialsToTell)).toEqual([5, 5, 14, 29, null])
})

test('a use is clear only if each of its modes ran clean for each workload', () => {
  const cell = (mode, outcomes, workload = 'w') => ({ mode, workload, trials: { total: 2, outcomes } })
  const answer = (...cells) => answerUses(cells, cells).find(({ use }) => use === 'Jest').verdict
  const fork = cell('fork', { passed: 2 })
  expect(answer(fork, cell('reevaluate', { passed: 2 }), cell('threads', { crashed: 2 }))).toBe('no-faults-seen')
  expect(answer(fork, cell('reevaluate', { passed: 1, failed: 1 }))).toBe('faults')
  expect(answer(fork, cell('serial', { lingered: 2 }))).toBe('faults')
  expect(answer(fork, cell('reevaluate', { skipped: 1 }))).toBe('not-tested')
  expect(answer(fork, cell('reevaluate', { 'harness-error': 1 }))).toBe('not-tested')
  expect(answer(fork, cell('reevaluate', { passed: 2 }, 'load'))).toBe('not-tested')
})

test.for(Object.keys(ADVICE))('%s has a page', (code) => {
  expect(existsSync(join(ROOT, 'docs/causes', `${code}.md`))).toBe(true)
})

test.for(CHECK_MODES)('docs/check.md has the trials of %s', (mode) => {
  const [calls, load] = ['mine', 'load'].map((name) => withDefaultTrials({ mode, workload: { name } }, false).repeat)
  expect(docText('check')).toContain(`| \`${mode}\` | ${calls} | ${load} |`)
})
