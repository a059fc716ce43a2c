import { groupBy } from '../../../../harness/model/collections.js'
import { MODE_NAMES } from '../../../../harness/model/modes.js'
import { failureText } from '../../../../harness/reporters/failure-text.js'
import { classed } from '../../../../harness/verdict/frames.js'

const STARTED_AT = '2026-01-01T00:00:00.000Z'

export const worker = (index, changes = {}) => ({
  worker: index,
  kind: 'threads',
  pid: 100,
  threadId: index + 1,
  layer: 'native',
  exitCode: 0,
  signal: null,
  calls: 10,
  binaries: [],
  loadErrors: [],
  startedMs: 10,
  callsStartedMs: 20,
  callsEndedMs: 80,
  endedMs: 90,
  ...changes,
})

export const fault = (changes = {}) => ({
  signature: 'crash parser!drop_cache',
  outcome: 'crashed',
  phase: 'teardown',
  worker: 1,
  inMain: false,
  workers: [1],
  pid: 100,
  signal: 'SIGSEGV',
  exitCode: null,
  message: 'SIGSEGV while a worker was exiting',
  detail: null,
  ...changes,
})

/** Its `nativeFrames` follow from its `frames`, unless they are given. */
export function stack({ frames = ['parser.node!drop_cache+0x1f', 'libc.so.6!start_thread+0x2b'], ...changes } = {}) {
  const nativeFrames = frames
    .map((text) => text.split(/[!+]0x|!/))
    .map(([library, name = null]) => ({ library, function: name }))
  const fault = { address: '0x7f00beef', library: 'parser.node', unloaded: true, stackOverflow: false }
  const jsFrames = ['parse (file:///app/parse.mjs:3:9)']
  return classed(
    { pid: 100, thread: 'worker 1', state: 'crashed', frames, nativeFrames, jsFrames, fault, ...changes },
    [],
  )
}

export const CAUSE = {
  code: 'unloaded-code',
  evidence: 'Passes 10 of 10 when the main thread loads the package first.',
  suspected: false,
  condition: null,
  remedy: 'Link the addon with -z nodelete.',
  workaround: null,
}

export const WORKAROUND = {
  kind: 'code',
  text: 'Load the package on the main thread first.',
  tried: { failed: 0, of: 10 },
  confirmed: true,
}

export function passed(id, changes = {}) {
  const [backend, mode, workload] = id.split('@')[0].split('/')
  return {
    ...{ id, backend, mode, workload, runtime: 'node 20.20.2', expected: { outcome: 'passed' }, plan: null },
    ...{ trial: 0, ok: true, outcome: 'passed', signal: null, exitCode: 0, phase: null, worker: null, message: null },
    ...{ mismatch: null, layer: 'native', startedAt: STARTED_AT, durationMs: 100, totalDurationMs: 1000 },
    ...{ compared: true, faults: [], workers: [worker(0), worker(1)], main: null, stacks: [], stdout: '', stderr: '' },
    ...{ metrics: {}, artifacts: [], keptFolder: null, notices: [], cause: null, culprit: null },
    trials: { total: 10, unexpected: 0, outcomes: { passed: 10 }, bound: 0.2589 },
    ...changes,
  }
}

export const crashed = (id, changes = {}) =>
  passed(id, {
    ...{ ok: false, outcome: 'crashed', signal: 'SIGSEGV', exitCode: null, phase: 'teardown', worker: 1 },
    ...{ message: fault().message, faults: [fault()], stacks: [stack()] },
    trials: { total: 10, unexpected: 3, outcomes: { passed: 7, crashed: 3 }, bound: null },
    ...changes,
  })

export const aborted = (id) =>
  crashed(id, {
    ...{ ok: true, signal: 'SIGABRT', message: 'SIGABRT in worker 0', stacks: [] },
    faults: [fault({ signature: 'abort parser!fork', signal: 'SIGABRT', message: 'SIGABRT in worker 0' })],
    expected: { outcome: 'crashed', signal: 'SIGABRT', in: 'all-workers', reason: 'not fork-safe' },
    trials: { total: 10, unexpected: 0, outcomes: { crashed: 10 }, bound: null },
  })

export const skipped = (id, changes = {}) =>
  passed(id, {
    ...{ outcome: 'skipped', message: 'TBB is not installed', workers: [] },
    trials: { total: 1, unexpected: 0, outcomes: { skipped: 1 }, bound: null },
    ...changes,
  })

/** The finding that these cells share, as the first one shows it. */
export function findingOf(cells, changes = {}) {
  const [lead] = cells
  const standing = !lead.ok ? 'new' : lead.excused ? 'excused' : 'expected'
  const counts = Object.fromEntries(cells.map(({ id, trials }) => [id, trials.total - (trials.outcomes.passed ?? 0)]))
  return {
    ...{ signature: lead.faults[0].signature, symptoms: [], outcome: lead.outcome, fails: !lead.ok, standing },
    ...{ excuse: lead.excused ?? null, needs: lead.cause?.condition ?? 'nothing', cells: Object.keys(counts), counts },
    ...{ culprit: lead.culprit, blame: { on: 'unknown', reason: '', suspects: [] }, cause: lead.cause },
    ...{ testFile: null, callSite: null, fixes: lead.cause ? [WORKAROUND] : [], next: null, reproduction: null },
    count: Object.values(counts).reduce((sum, count) => sum + count),
    example: lead,
    ...changes,
  }
}

/** Unless `findings` are given, it has one for each signature. */
export function runOf(cells, changes = {}) {
  const ok = cells.every((cell) => cell.ok)
  const faulty = cells.filter(({ faults, outcome }) => faults.length > 0 && outcome !== 'harness-error')
  const findings = [...groupBy(faulty, ({ faults }) => faults[0].signature).values()].map((same) => findingOf(same))
  return {
    ...{ formatVersion: 1, ok, complete: true, seed: 7, startedAt: STARTED_AT, durationMs: 3200, exitCode: ok ? 0 : 1 },
    ...{ folder: 'runs/one', findings, cells, unfinished: [], notices: [], provenance: null, check: null },
    ...changes,
  }
}

export const checkOf = (changes = {}) => ({
  targetArguments: [changes.target ?? 'parser'],
  esModule: true,
  owners: [],
  target: 'parser',
  specifier: 'parser',
  version: '1.2.3',
  binaries: ['/app/node_modules/parser/parser.node'],
  callsTested: true,
  findings: [],
  uses: [
    { id: 'vitest-threads', use: 'Vitest threads', verdict: 'faults', detail: 'crashed in 3 of 10 trials' },
    { id: 'vitest-forks', use: 'Vitest forks', verdict: 'no-faults-seen', detail: '0 of 10 trials' },
    { id: 'jest', use: 'Jest', verdict: 'not-tested', detail: 'reevaluate was not selected' },
  ],
  ...changes,
})

/** The ids of a whole matrix. */
export function idsOf(backends, modes, workloads) {
  return backends.flatMap((backend) =>
    MODE_NAMES.slice(0, modes).flatMap((mode) => workloads.map((workload) => `${backend}/${mode}/${workload}`)),
  )
}

export const textOf = (cell) => failureText(cell, runOf([cell]).findings)

/** A stopped run with a cell of every status. */
export const mixedRun = () =>
  runOf(
    [
      passed('native/serial/loop'),
      crashed('native/threads/loop', { cause: CAUSE, stderr: 'last words\n' }),
      aborted('native/fork-after-parallel/loop'),
      skipped('tbb/serial/loop'),
    ],
    { complete: false, exitCode: 130, unfinished: ['tbb/threads/loop'] },
  )

/** Runs that did not succeed, although no cell of theirs need show a fault. */
export const BAD_RUNS = {
  'stopped with cells left': runOf([passed('a/serial/w')], {
    ok: false,
    complete: false,
    exitCode: 130,
    unfinished: ['a/fork/w'],
  }),
  'incomplete, though marked ok': runOf([passed('a/serial/w')], { complete: false }),
  'without cells': runOf([], { ok: false, exitCode: 3 }),
  'with every cell skipped': runOf([skipped('a/serial/w')], { exitCode: 3 }),
  'with a forbidden skip': runOf([passed('a/serial/w'), skipped('a/fork/w', { ok: false })]),
  'whose harness failed': runOf([passed('a/serial/w')], { ok: false, exitCode: 4 }),
  'that failed for no cell': runOf([passed('a/serial/w')], { ok: false, exitCode: 1 }),
  'with a finding that fails it': runOf([passed('a/threads/w')], {
    findings: [findingOf([crashed('a/threads/w')])],
    ok: false,
    exitCode: 1,
  }),
  'with a crash': runOf([crashed('a/threads/w')]),
}

/** A run with this text in every place that a user, a package or a workload can fill. */
export function runSaying(text) {
  const name = text.replace(/[/@,]/g, '')
  const cause = { code: text, evidence: text, remedy: text, workaround: null }
  const thread = worker(1, { layer: text, binaries: [text], loadErrors: [{ file: text, message: text }] })
  const failed = crashed(`${name}/threads/${name}`, {
    ...{ message: text, mismatch: text, layer: text, stdout: text, stderr: text, runtime: text, keptFolder: text },
    ...{ cause, notices: [`${text}.`], workers: [thread], faults: [fault({ message: `${text}.`, detail: text })] },
    stacks: [
      stack({
        thread: text,
        state: text,
        frames: [text],
        jsFrames: [text],
        fault: { ...stack().fault, library: text },
      }),
    ],
    expected: { outcome: 'failed', stderr: text, reason: text },
    metrics: { [text]: { values: [1], count: 1, min: 1, max: 1, mean: 1, median: 1 } },
    artifacts: [{ path: text, bytes: 1, sha256: '0' }],
  })
  const culprit = { package: text, version: text, binary: text, via: [text] }
  const fixes = [
    { kind: 'setting', text: `${text}.`, lines: [text], tried: null },
    { kind: 'code', text: `${text}!`, tried: null },
  ]
  const finding = findingOf([failed], {
    ...{ culprit, blame: { on: 'package', reason: text, suspects: [culprit] }, fixes, next: [text], excuse: text },
    ...{ testFile: text, callSite: { file: text, line: 1 }, reproduction: { file: text, failures: 1, runs: 2 } },
  })
  const findings = [{ signature: finding.signature, cause, cells: finding.cells, reproduction: finding.reproduction }]
  const uses = [{ id: 'jest', use: text, verdict: 'not-tested', detail: text }]
  return runOf([failed, skipped(`${name}/fork/${name}`, { message: text })], {
    ...{ complete: false, unfinished: [`${name}/spawn/${name}`], notices: [text], folder: text },
    findings: [finding],
    check: checkOf({
      target: text,
      specifier: text,
      version: text,
      binaries: [text],
      callsTested: false,
      findings,
      uses,
    }),
  })
}
