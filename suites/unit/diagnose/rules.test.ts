import { expect, test } from 'vitest'
import { CAUSES, diagnose } from '../../../harness/diagnose/causes/index.js'
import { workaroundIn } from '../../../harness/diagnose/finding.js'
import { fixesFor } from '../../../harness/diagnose/fixes/index.js'
import { lowestRate, trialsToTell } from '../../../harness/diagnose/rates.js'
import { MODES } from '../../../harness/model/modes.js'
import { CHECK_MODES, withDefaultTrials } from '../../../harness/packages/check/plan.js'
import { factsOf } from '../../../harness/verdict/facts.js'
import { classed } from '../../../harness/verdict/frames.js'
import { docText } from '../../support/docs.js'

const FILE = '/p/a.node'
const binary = (more) => ({ file: FILE, nodelete: false, exported: [], imported: ['napi_create_reference'], ...more })
const worker = (more) => ({ worker: 0, calls: 10, binaries: [FILE], loadErrors: [], ...more })
const frame = (library, name = null, source = null) => ({ library, function: name, offset: 2, source, unloaded: false })
const inNode = (name) => frame('/bin/node', name)
const stack = (state, nativeFrames, fault = null) => ({
  pid: 1,
  thread: 'worker 0',
  worker: 0,
  state,
  activity: state === 'running' ? state : 'lock',
  nativeFrames,
  fault,
})
const trial = (outcome, more) => ({
  outcome,
  signal: null,
  phase: 'call',
  pid: 1,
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

/** The facts of a trial with one fault, which struck during a stop if the mode makes stops. */
function factsFor(trial, mode) {
  const fault = { ...trial, ...(MODES[mode].interrupts && { condition: 'call-in-flight' }) }
  return factsOf(fault, { ...trial, stacks: trial.stacks.map((one) => classed(one, [FILE])) }, mode)
}

const answering = (contrasts) => async (change) =>
  contrasts[change]?.fault
    ? { ...contrasts[change], fault: factsFor(contrasts[change].fault, 'threads') }
    : contrasts[change]
const diagnosed = (mode, trial, contrasts, flags) =>
  diagnose({ ...factsFor(trial, mode), binaries: [binary(flags)], contrast: answering(contrasts) })
const workaroundFor = async (cause, contrasts) =>
  workaroundIn(
    await fixesFor({ facts: factsFor(unloaded, 'threads'), cause, owner: null, contrast: answering(contrasts) }),
  )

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
const idlePool = trial('lingered', {
  phase: 'teardown',
  stacks: [{ ...stuck.stacks[0], thread: 'pool', worker: undefined }],
})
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
  ['panic', 'terminate', thrown, { uninterrupted: fails(thrown) }],
  ['panic', 'terminate', thrown, { uninterrupted: fails(inV8) }],
  ['panic', 'threads', thrown, {}],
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
  ['data-race', 'threads', trial('failed', { report: { number: 0, sanitizer: 'thread', kind: 'data race' } }), {}],
  ['data-race', 'threads', trial('wrong-result'), { processes: clean, 'one-worker': clean }],
  ['unknown', 'threads', trial('wrong-result'), { processes: fails(trial('wrong-result')), 'one-worker': clean }],
  ['unknown', 'reevaluate', trial('failed'), { 'one-evaluation': clean }],
  ['evaluated-twice', 'reevaluate', trial('failed', { main: worker({ worker: null }) }), { 'one-evaluation': clean }],
  [
    'unknown',
    'reevaluate',
    trial('failed', { main: worker({ worker: null }) }),
    { 'one-evaluation': fails(trial('failed')) },
  ],
])('row %# is %s in %s', async ([code, mode, trial, contrasts, flags]) => {
  for (const build of [{}, { source: 'a.c:7' }, { function: null }]) {
    const stacks = trial.stacks.map((each) => ({
      ...each,
      nativeFrames: each.nativeFrames.map((one) => (one.library === FILE ? { ...one, ...build } : one)),
    }))
    const diagnosis = await diagnosed(mode, { ...trial, stacks }, contrasts, flags)
    expect(diagnosis?.cause.code ?? 'unknown', JSON.stringify(build)).toBe(code)
  }
})

test.for([
  ['throw-during-teardown', 'terminate', thrown, { uninterrupted: clean }, null],
  ['throw-during-teardown', 'terminate', thrown, { uninterrupted: tooShort }, /too few times/],
  ['throw-during-teardown', 'exit-busy', fatal, {}, /No experiment/],
  ['throw-during-teardown', 'exit-busy', fatal, { uninterrupted: fails(unloaded) }, /failed too/],
  ['teardown-deadlock', 'exit-busy', stuck, { uninterrupted: tooShort }, /too few times/],
  ['shared-handle', 'main-first', inV8, { 'one-worker': tooShort }, /too few times/],
  ['data-race', 'threads', trial('wrong-result'), { processes: tooShort, 'one-worker': clean }, /too few times/],
  ['unloaded-code', 'threads', untraced, { 'main-loads-first': tooShort }, /too few times/],
  ['unloaded-code', 'threads', unloaded, {}, null],
  ['collected-while-in-use', 'handover', inAddon, { collections: fails(atOnce) }, /No experiment/],
  [
    'evaluated-twice',
    'reevaluate',
    trial('failed', { main: worker({ worker: null }) }),
    { 'one-evaluation': tooShort },
    /too few/,
  ],
])('row %#: %s is in doubt unless its contrast confirms it', async ([code, mode, trial, contrasts, doubt]) => {
  const diagnosis = await diagnosed(mode, trial, contrasts)
  expect(diagnosis).toMatchObject({ cause: { code }, doubt: doubt && expect.stringMatching(doubt) })
})

test('direct evidence for a later cause wins over a contrast run for an earlier one', async () => {
  const contrasts = { 'one-worker': clean, 'main-loads-first': clean }
  expect((await diagnosed('threads', { ...unlocked, phase: 'teardown' }, contrasts)).cause.code).toBe('shared-handle')
  expect((await diagnosed('threads', untraced, contrasts)).cause.code).toBe('unloaded-code')
})

test('if two rules fit, the cause is a suspicion that names both', async () => {
  const cleanup = [frame(FILE, 'close'), inNode('node::CleanupQueue::Drain'), inNode('node::Environment::RunCleanup')]
  const both = { ...unlocked, phase: 'teardown', stacks: [stack('crashed', cleanup)] }
  expect(await diagnosed('threads', both, { 'one-worker': clean })).toMatchObject({
    cause: { code: 'shared-handle' },
    doubt: expect.stringContaining('teardown-order'),
  })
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
  const workaround = await workaroundFor(causeNamed(code), contrasts)
  expect(workaround).toEqual({ text: expect.stringMatching(text), tested })
})

test('no workaround is offered if all failed, or on a guess', async () => {
  expect(
    await workaroundFor(causeNamed('shared-handle'), { processes: fails(inV8), 'one-worker': fails(inV8) }),
  ).toBeNull()
  expect(await workaroundFor(undefined, {})).toBeNull()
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

test.for([...CAUSES.map(({ code }) => code), 'unawaited-call', 'unknown'])(
  'docs/causes.md has a section for %s',
  (code) => {
    expect(docText('causes')).toMatch(new RegExp(`^#+ \`${code}\`$`, 'm'))
  },
)

test.for(CHECK_MODES)('docs/modes.md has the trials of %s', (mode) => {
  const [calls, load] = ['mine', 'load'].map((name) => withDefaultTrials({ mode, workload: { name } }, false).repeat)
  expect(docText('modes')).toMatch(new RegExp(`^\\| \\[?\`${mode}\`.* \\| ${calls} \\| ${load} \\|$`, 'm'))
})
