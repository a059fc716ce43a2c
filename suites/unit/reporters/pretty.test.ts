import fc from 'fast-check'
import stringWidth from 'string-width'
import { describe, expect, test } from 'vitest'
import { percentAtMost } from '../../../harness/model/quantities.js'
import { prettyReport } from '../../../harness/reporters/pretty/report.js'
import { terminalOf } from '../../../harness/reporters/pretty/terminal.js'
import {
  aborted,
  BAD_RUNS,
  CAUSE,
  checkOf,
  crashed,
  fault,
  findingOf,
  idsOf,
  mixedRun,
  passed,
  runOf,
  stack,
  textOf,
} from './support/results.js'

const piped = (run) => prettyReport(run, terminalOf({ isTTY: false }, {}))
const onTerminal = (run, env = { NO_COLOR: '1' }, columns = 80) =>
  prettyReport(run, terminalOf({ isTTY: true, columns }, env))
const widest = (text) => Math.max(...text.split('\n').map((line) => stringWidth(line)))
const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}${index}`)

test('shows failures, then the grid, then the verdict', () => {
  expect(onTerminal(mixedRun())).toMatchInlineSnapshot(`
    "✗ native/threads/loop
      crashed: SIGSEGV while a worker was exiting (3 of 10 trials)
      Do now (0 of 10 trials failed with it): Load the package on the main thread
        first.
      Cause (unloaded-code): Passes 10 of 10 when the main thread loads the
        package first.
      Fix: Link the addon with -z nodelete.
      More: docs/causes.md#unloaded-code
      Again: npx isomatrix replay runs/one native/threads/loop
      Native stack of worker 1 (crashed):
      │ parser.node!drop_cache+0x1f
      │ libc.so.6!start_thread+0x2b
      JavaScript stack of worker 1 (crashed):
      │ parse (file:///app/parse.mjs:3:9)
      stderr:
      │ last words

                         native           tbb
                         loop             loop
    serial               ✓ passed 10/10   - skipped
    threads              ✗ crashed 3/10   ? unfinished
    fork-after-parallel  ◆ crashed 10/10
    ✗ unexpected   ? unfinished   ✓ passed   ◆ faulted as expected   - skipped
      k/n: in k of n trials

    Tested: 1 clean cell, with 0 faults in 10 trials, a rate below 26% at 95%
      confidence.
    Not tested: tbb/serial/loop. TBB is not installed
    Faulted as expected: crashed with SIGABRT in all workers (not fork-safe)
      [native/fork-after-parallel/loop]

    The run is incomplete: it was stopped by SIGINT, with no result for 1 cell.
    INCOMPLETE  5 cells: 1 unexpected, 1 unfinished, 1 passed, 1 faulted as
      expected, 1 skipped
    seed 7, 3.2 s, recorded in runs/one
    "
  `)
})

describe('the grid', () => {
  test.each([
    ['6 backends', idsOf(['native', 'js', 'omp', 'tbb', 'wasm', 'workqueue'], 10, numbered('workload', 5))],
    ['300 workloads', idsOf(['default'], 1, numbered('a-rather-long-workload-name-', 300))],
    ['30 backends', idsOf(numbered('バックエンド', 30), 10, ['loop'])],
    [
      'several runtimes',
      idsOf(['js'], 10, numbered('w', 10)).flatMap((id) => [20, 22, 24].map((major) => `${id}@node${major}`)),
    ],
  ])('fits 80 columns and marks each of 300 cells: %s', (_, ids) => {
    const run = runOf(ids.map((id, index) => [passed, crashed, aborted][index % 3](id)))
    const text = onTerminal(run)
    expect(widest(text)).toBeLessThanOrEqual(80)
    const grid = text.slice(text.lastIndexOf('│'), text.indexOf('✗ unexpected'))
    expect(['✓', '✗', '◆'].map((mark) => grid.split(mark).length - 1)).toEqual([100, 100, 100])
    expect(widest(piped(runOf(ids.map((id) => passed(id)))))).toBeLessThanOrEqual(80)
  })

  test('puts each mark at the place of its workload', () => {
    const ids = idsOf(['a', 'b'], 2, numbered('workload', 7))
    const text = piped(runOf(ids.map((id) => (id === 'b/threads/workload5' ? crashed(id) : passed(id)))))
    expect(text).toContain('serial   ✓✓✓✓✓ ✓✓  ✓✓✓✓✓ ✓✓\nthreads  ✓✓✓✓✓ ✓✓  ✓✓✓✓✓ ✗✓\n')
  })

  test('fits any terminal, whatever the messages', () => {
    const property = fc.property(
      fc.string({ unit: 'grapheme', size: 'large' }),
      fc.integer({ min: 50, max: 120 }),
      (text, columns) => {
        const run = runOf([crashed('a/threads/w', { message: text, stderr: text })], { notices: [text] })
        expect(widest(onTerminal(run, undefined, columns))).toBeLessThanOrEqual(columns)
      },
    )
    fc.assert(property, { seed: 1, numRuns: 30 })
  })
})

test.each([
  [true, {}, true],
  [true, { NO_COLOR: '1' }, false],
  [true, { NO_COLOR: '' }, true],
  [true, { NO_COLOR: '1', FORCE_COLOR: '1' }, false],
  [true, { TERM: 'dumb' }, false],
  [true, { FORCE_COLOR: '0' }, false],
  [false, { CI: 'true' }, false],
  [false, { FORCE_COLOR: '1' }, true],
])('colour when isTTY is %s and the environment is %j: %s', (isTTY, env, coloured) => {
  expect(prettyReport(mixedRun(), terminalOf({ isTTY, columns: 80 }, env)).includes('\x1b')).toBe(coloured)
})

test.each(Object.keys(BAD_RUNS))('does not say OK of a run %s', (name) => {
  expect(piped(BAD_RUNS[name])).toMatch(/^(FAILED|INCOMPLETE) /m)
})

describe('clean cells', () => {
  test('state their bound, and are not called safe', () => {
    const text = piped(
      runOf([
        passed('a/serial/w', { trials: { total: 300, unexpected: 0, outcomes: { passed: 300 }, bound: 0.00994 } }),
      ]),
    )
    expect(text.replace(/\s+/g, ' ')).toContain('0 faults in 300 trials, a rate below 1% at 95% confidence')
    expect(text).toMatch(/^OK /m)
    expect(text).not.toMatch(/safe/i)
  })

  test('claim nothing if no trial counted', () => {
    const trials = { total: 0, unexpected: 0, outcomes: {}, bound: null }
    expect(piped(runOf([passed('a/terminate/w', { trials })]))).toContain('no trial counted')
  })

  test.each([
    [0.95, '95%'],
    [0.2511, '26%'],
    [0.01001, '1.1%'],
    [0.0002996, '0.03%'],
  ])('round %d up to %s', (bound, text) => {
    expect(percentAtMost(bound)).toBe(text)
  })
})

describe('failures', () => {
  test('say how they differ from what was expected', () => {
    const text = textOf(
      crashed('a/fork/w', { expected: aborted('a/fork/w').expected, mismatch: 'the signal was SIGSEGV' }),
    )
    expect(text).toContain('Not as expected: the signal was SIGSEGV')
    expect(text).toContain('Expected: crashed with SIGABRT in all workers (not fork-safe)')
  })

  test("show the culprit first and equal stacks once, and leave out Node's own threads", () => {
    const waiting = (thread, frame) => stack({ thread, state: 'waiting', frames: [frame], jsFrames: [], fault: null })
    const pool = ['pool 0', 'pool 1'].map((thread) => waiting(thread, 'libgomp.so.1!wait+0x1'))
    const text = textOf(crashed('a/threads/w', { stacks: [waiting('node', 'node!uv_run+0x1'), ...pool, stack()] }))
    expect(text.match(/Native stack of .*|\d+ more thread/g)).toEqual([
      'Native stack of worker 1 (crashed):',
      'Native stack of pool 0, pool 1 (waiting):',
      '1 more thread',
    ])
  })

  test("fold recursion and V8's frames, but never the frame that crashed", () => {
    const inV8 = ['node!Builtins_CEntry+0x1', 'node!Builtins_JSEntry+0x1']
    const frames = [...inV8, ...Array(50).fill('a.node!dive+0x1'), ...inV8]
    expect(textOf(crashed('a/threads/w', { stacks: [stack({ frames, jsFrames: [] })] })).match(/(?<=│ ).*/g)).toEqual([
      ...inV8,
      'a.node!dive+0x1 (50 times)',
      '… 2 frames in V8',
    ])
  })

  test('list a fault of another kind, but not the same one for each worker', () => {
    const faults = [0, 1, 2].flatMap((index) => [
      fault({ message: `SIGSEGV in worker ${index}` }),
      fault({ outcome: 'failed', message: `worker ${index} threw` }),
    ])
    const text = textOf(crashed('a/threads/w', { message: faults[0].message, faults, stacks: [] }))
    expect(text.match(/(?<=│ ).*/g)).toEqual(['failed: worker 0 threw (and 2 alike)'])
  })

  test('keep the end of a flood, and say what was cut', () => {
    const text = textOf(
      crashed('a/threads/w', { stderr: `${'noise\n'.repeat(5000)}${'\0'.repeat(50_000)}\nthe end\n` }),
    )
    expect(text).toMatch(/… 4990 more lines.*… 49700 more characters\n {2}│ the end$/s)
    expect(text.length).toBeLessThan(3000)
  })

  test('give the flags that select the cell if there is no record', () => {
    expect(piped(runOf([crashed('a/threads/w')], { folder: null }))).toContain(
      '--backend a --mode threads --workload w --seed 7',
    )
  })
})

describe('check', () => {
  const checked = (check, changes, cell = crashed('a/threads/w', { cause: CAUSE })) =>
    piped(runOf([cell], { check: checkOf(check), findings: [findingOf([cell], changes)] }))

  test('gives the cause, the reproduction and the answer by use', () => {
    const text = checked({}, { reproduction: { file: 'repro.cjs', failures: 9, runs: 10 } })
    expect(text).toContain('Fix: Link the addon with -z nodelete.')
    expect(text).toMatch(/Do now \(0 of \d+ trials failed with it\): Load/)
    expect(text).toContain('Reproduction (failed 9 of 10 runs): node runs/one/repro.cjs')
    expect(text).toMatch(/✗ Vitest threads: faults seen.*✓ Vitest forks: no faults seen.*- Jest: not tested/s)
    expect(text).not.toMatch(/calls were not tested|no native code/)
  })

  test('does not claim a workaround or a reproduction that it has not seen work', () => {
    const fixes = [{ kind: 'setting', text: 'Use forks.', tried: null }]
    const text = checked({}, { fixes, reproduction: { file: 'repro.cjs', failures: 0, runs: 10 } })
    expect(text).toContain('Do now: Use forks.')
    expect(text).toContain('Reproduction (unconfirmed: failed 0 of 10 runs)')
  })

  test('still explains a finding that was expected', () => {
    expect(checked({}, { cause: CAUSE }, aborted('a/threads/w'))).toMatch(
      /◆ The test with worker threads .* as expected.*Fix: /s,
    )
  })

  test('says if there is no native code', () => {
    expect(checked({ binaries: [] })).toContain('parser 1.2.3 loaded no native code.')
  })

  test.each([
    ['./packages/parser', '@scope/parser', 'from "@scope/parser"'],
    ['build/parser.node', null, 'require("./build/parser.node")'],
    ['../parser.node', null, 'require("../parser.node")'],
  ])('shows a three-line workload for %s if calls were not tested', (target, specifier, loads) => {
    const text = checked({ target, specifier, callsTested: false })
    const lines = text.slice(text.indexOf('calls were not tested')).match(/^│ .*/gm)
    expect(lines).toHaveLength(3)
    expect(lines[0]).toContain(loads)
  })
})
