import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { CAUSES } from '../../../harness/diagnose/causes/index.js'
import { sharedHandle } from '../../../harness/diagnose/causes/shared-handle.js'
import { unknown } from '../../../harness/diagnose/causes/unknown.js'
import { diagnose } from '../../../harness/diagnose/diagnose.js'
import { lowestRate, trialsToTell } from '../../../harness/diagnose/rates.js'
import { chooseWorkaround } from '../../../harness/diagnose/workarounds.js'
import { CHECK_MODES, withDefaultTrials } from '../../../harness/packages/check/plan.js'
import { ROOT } from '../../support/cli.js'
import { docText } from '../../support/docs.js'

const FILE = '/p/a.node'
const binary = (more) => ({ file: FILE, nodelete: false, exported: [], imported: ['napi_create_reference'], ...more })
const worker = (more) => ({ calls: 10, binaries: [FILE], loadErrors: [], ...more })
const frame = (library, name = null, source = null) => ({ library, function: name, offset: 2, source, unloaded: false })
const inNode = (name) => frame('/bin/node', name)
const stack = (state, nativeFrames, fault = null) => ({ thread: 'worker 0', state, nativeFrames, fault })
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

const clean = { trials: 5, fault: null, conclusive: true }
const tooShort = { ...clean, conclusive: false }
const fails = (fault) => ({ trials: 1, fault, conclusive: true })
const causeNamed = (code) => CAUSES.find((cause) => cause.code === code)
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
  stacks: [stack('crashed', [inNode('v8::Function::Call'), inNode('napi_call_function'), frame(FILE, 'run')])],
})
const inAddon = crash({
  stacks: [stack('crashed', [frame(FILE, 'run'), inNode('v8::Function::Call'), inNode('main')])],
})
const unloaded = crash({ stacks: [stack('crashed', [], { library: FILE, unloaded: true })] })
const untraced = crash({ phase: 'teardown' })
const stuck = trial('deadlocked', {
  stacks: [stack('waiting on a lock', [frame('/lib/libc.so.6', 'pthread_mutex_lock'), frame(FILE)])],
})
const idlePool = trial('lingered', { phase: 'teardown', stacks: [{ ...stuck.stacks[0], thread: 'pool' }] })
const atOnce = crash({ workers: [worker({ calls: 0 })] })
const spinning = trial('timed-out', { stacks: [stack('running', [frame(FILE, 'spin')])] })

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
  ['collected-while-in-use', 'handover', inAddon, { collections: fails(atOnce) }],
  ['unknown', 'handover', inAddon, { collections: fails(inAddon) }],
  ['unknown', 'handover', atOnce, { collections: fails(atOnce) }],
  ['unknown', 'handover', inAddon, { collections: clean }],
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
  for (const build of [{}, { source: 'a.c:7' }, { function: null }]) {
    const stacks = trial.stacks.map((each) => ({
      ...each,
      nativeFrames: each.nativeFrames.map((one) => (one.library === FILE ? { ...one, ...build } : one)),
    }))
    const evidence = { mode, trial: { ...trial, stacks }, binaries: [binary(flags)], contrast: answering(contrasts) }
    expect((await diagnose(evidence)).code, JSON.stringify(build)).toBe(code)
  }
})

test.for([
  ['throw-during-teardown', 'terminate', thrown, { uninterrupted: clean }, null],
  ['throw-during-teardown', 'terminate', thrown, { uninterrupted: tooShort }, /too few times/],
  ['throw-during-teardown', 'exit-busy', fatal, {}, /too few times/],
  ['throw-during-teardown', 'exit-busy', fatal, { uninterrupted: fails(unloaded) }, /failed too/],
  ['teardown-deadlock', 'exit-busy', stuck, { uninterrupted: tooShort }, /too few times/],
  ['shared-handle', 'main-first', inV8, { 'one-worker': tooShort }, /too few times/],
  ['data-race', 'threads', trial('wrong-result'), { processes: tooShort, 'one-worker': clean }, /too few times/],
  ['unloaded-code', 'threads', untraced, { 'main-loads-first': tooShort }, /too few times/],
  ['unloaded-code', 'threads', unloaded, {}, null],
  ['collected-while-in-use', 'handover', inAddon, { collections: fails(atOnce) }, /too few times/],
  ['evaluated-twice', 'reevaluate', trial('failed', { main: worker() }), { 'one-evaluation': tooShort }, /too few/],
])('row %#: %s is in doubt unless its contrast confirms it', async ([code, mode, trial, contrasts, doubt]) => {
  const diagnosis = await diagnose({ mode, trial, binaries: [binary()], contrast: answering(contrasts) })
  expect(diagnosis).toMatchObject({ code, doubt: doubt && expect.stringMatching(doubt) })
})

test('direct evidence for a later cause wins over a contrast run for an earlier one', async () => {
  const trial = { ...unlocked, phase: 'teardown' }
  const evidence = { mode: 'threads', trial, binaries: [binary()], contrast: async () => clean }
  expect((await diagnose(evidence)).code).toBe('shared-handle')
  expect((await diagnose({ ...evidence, trial: untraced })).code).toBe('unloaded-code')
})

test('without contrast runs, a cause that needs one is a suspicion, and says why', async () => {
  expect(await diagnose({ mode: 'exit-busy', trial: fatal, binaries: [binary()] })).toMatchObject({
    code: 'throw-during-teardown',
    doubt: 'No contrast run was made to confirm it.',
  })
})

test('a stack from an older record, which has its frames only as text, supports no cause', async () => {
  const old = crash({ stacks: [{ thread: 'worker 0', state: 'crashed', frames: ['a.node!run+0x3'], fault: null }] })
  const contrast = answering({ 'one-worker': clean })
  expect((await diagnose({ mode: 'threads', trial: old, binaries: [binary()], contrast })).code).toBe('unknown')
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
  ['untested if too few trials were clean', 'unloaded-code', { 'main-loads-first': tooShort }, /too few/, false],
  ['untested if no run could tell', 'unloaded-code', {}, /main thread/, false],
])('the workaround is %s', async ([, code, contrasts, text, tested]) => {
  const workaround = await chooseWorkaround(causeNamed(code), { mode: 'threads', contrast: answering(contrasts) })
  expect(workaround).toEqual({ text: expect.stringMatching(text), tested })
})

test('no workaround is offered if all failed, or on a guess', async () => {
  expect(await chooseWorkaround(sharedHandle, { mode: 'threads', contrast: async () => fails(inV8) })).toBeNull()
  expect(await chooseWorkaround(unknown, { mode: 'threads', contrast: answering({}) })).toBeNull()
})

test('a rarer fault needs more clean trials before a change is said to end it', () => {
  expect([1, 0.5, 0.2, 0.1, 0.05].map(trialsToTell)).toEqual([5, 5, 14, 29, null])
})

// The lower ends of two-sided 90% Clopper-Pearson intervals. Where every trial failed, that is 0.05 ** (1 / trials).
test.for([
  [0, 5, 0],
  [1, 1, 0.05],
  [5, 5, 0.5493],
  [1, 10, 0.0051],
  [5, 10, 0.2224],
  [5000, 10000, 0.4917],
])('%i faults in %i trials show a rate of at least %f', ([faults, trials, rate]) => {
  expect(lowestRate(faults, trials)).toBeCloseTo(rate, 3)
})

test('every file in causes/ is in the list', () => {
  const files = [...CAUSES, unknown].map(({ code }) => `${code}.ts`)
  expect(readdirSync(join(ROOT, 'harness/diagnose/causes')).sort()).toEqual([...files, 'index.ts'].sort())
})

test.for([...CAUSES, unknown].map(({ code }) => code))('%s has a page, linked from docs/detection.md', (code) => {
  expect(docText('detection')).toContain(`| [\`${code}\`](causes/${code}.md) |`)
  expect(existsSync(join(ROOT, 'docs/causes', `${code}.md`))).toBe(true)
})

test.for(CHECK_MODES)('docs/check.md has the trials of %s', (mode) => {
  const [calls, load] = ['mine', 'load'].map((name) => withDefaultTrials({ mode, workload: { name } }, false).repeat)
  expect(docText('check')).toContain(`| \`${mode}\` | ${calls} | ${load} |`)
})
