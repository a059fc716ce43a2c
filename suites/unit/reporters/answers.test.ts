// A report leads with the answer, says each thing once, and as Markdown stands alone.
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { noticeText } from '../../../harness/model/notices.js'
import { markdownReport } from '../../../harness/reporters/markdown.js'
import { prettyReport } from '../../../harness/reporters/pretty/report.js'
import { terminalOf } from '../../../harness/reporters/pretty/terminal.js'
import { conclusionOf } from '../../../harness/reporters/view/conclusion.js'
import { project } from '../../support/cli.js'
import {
  BAD_RUNS,
  CAUSE,
  checkOf,
  crashed,
  findingOf,
  passed,
  runOf,
  skipped,
  stack,
  textOf,
} from './support/results.js'

const piped = (run) => prettyReport(run, terminalOf({ isTTY: false }, {}))
const BINARY = '/app/node_modules/@parser/linux-x64/addon.node'
const culprit = { package: 'parser', version: '1.2.3', binary: BINARY, via: [] }
const CLEAR = [{ id: 'jest', use: 'Jest', verdict: 'no-faults-seen', detail: '0 of 10 trials in serial' }]
const once = (changes) => ({ trials: { total: 1, unexpected: 0, outcomes: { passed: 1 }, bound: 0.95, ...changes } })
const sweepOf = (sites, usingV8 = []) => ({
  sweep: { sites: { fatal: 0, notReached: 0, cut: 0, ...sites }, usingV8, faults: [] },
})
const checked = (cells, check, changes) =>
  runOf(cells, { check: checkOf({ binaries: [BINARY], owners: [culprit], ...check }), ...changes })

function faulty({ reproduction = null, ...changes } = {}) {
  const inCall = { ...CAUSE, condition: 'call-in-flight' }
  const cells = [
    crashed('default/terminate/w', { cause: inCall, culprit }),
    crashed('default/exit-busy/w', { cause: inCall, culprit }),
  ]
  return checked(cells, {}, { findings: [findingOf(cells, { reproduction })], ...changes })
}

const lastLine = (run) => piped(run).trimEnd().split('\n').at(-1)

describe('a check', () => {
  const clean = [passed('default/serial/w')]
  const UNTESTED = [{ ...CLEAR[0], verdict: 'not-tested' }]

  test.for([
    [faulty(), 'The check of parser 1.2.3 failed, with 1 fault.'],
    [checked(clean, { uses: CLEAR }), 'The check passed: parser 1.2.3 showed no fault in 10 trials.'],
    [
      checked(clean, { uses: [...CLEAR, ...UNTESTED] }),
      expect.stringMatching(/ trials\. It was not tested with Jest\.$/),
    ],
    [checked(clean, { uses: UNTESTED }), expect.stringMatching(/ No way of running it was tested in full\.$/)],
    [checked(clean, { uses: UNTESTED, callsTested: false }), expect.stringMatching(/ Its calls were not tested\.$/)],
    [
      checked(clean, { callsTested: false }, { ok: false, exitCode: 3 }),
      'The check could not test the calls of parser 1.2.3.',
    ],
    [checked(clean, { uses: CLEAR }, { complete: false }), 'The check did not finish, so it clears nothing.'],
  ])('ends with a sentence that claims only what was tested: %#', ([run, sentence]) => {
    expect(lastLine(run)).toEqual(sentence)
  })

  test("leaves a dependency's evidence to the text for a bug report, but only if its cause is sure", () => {
    const withCause = (cause) => checked([crashed('default/threads/w', { cause, culprit })])
    expect(piped(withCause(CAUSE))).not.toMatch(/stack of|Seen with|Again/)
    expect(markdownReport(withCause(CAUSE))).toMatch(/Seen with.*Native stack of/s)
    expect(piped(withCause({ ...CAUSE, suspected: true }))).toMatch(
      /Seen with.*Again: npx isomatrix replay \S+\n.*JavaScript stack of/s,
    )
  })

  test('of a dependency whose fault has a cause fits a screen of 80 by 24', () => {
    const text = prettyReport(faulty(), terminalOf({ isTTY: true, columns: 80 }, { NO_COLOR: '1' }))
    expect(text.split('\n').length).toBeLessThanOrEqual(24)
  })

  test("uses none of the matrix's words", () => {
    const swept = passed('default/stop-sweep/shipped', sweepOf({ found: 9, stopped: 6, cut: 3 }))
    const cells = [
      swept,
      crashed('default/hammer/shipped', { cause: CAUSE, culprit }),
      skipped('default/realm/shipped'),
    ]
    const notice = { code: 'shipped-calls', data: { file: 'a.cjs' } }
    const text = piped(checked(cells, {}, { codedNotices: [notice], notices: [noticeText(notice)] }))
    expect(text).toContain('More: docs/causes.md#unloaded-code')
    expect(text.replace('--mode stop-sweep', '')).not.toMatch(
      /\b(cells?|shipped|sweep|sites?|realm|hammer|unexpected|fatal)\b/,
    )
  })

  test("gives a dependency's maintainer their fix only in the text for a bug report", () => {
    expect(piped(faulty())).not.toContain('nodelete')
    expect(markdownReport(faulty())).toMatch(/For the maintainer.*nodelete/)
  })

  test('opens with who is at fault and when, and tells one cause once', () => {
    const text = piped(faulty())
    expect(text.split('\n')[0]).toBe(
      'parser 1.2.3 crashed with SIGSEGV, only if a worker is stopped during a call (unloaded-code)',
    )
    expect(text).toMatch(/✗ Vitest threads.*✗ parser 1\.2\.3 crashed.*When: .*Do now.*Cause /s)
    expect(markdownReport(faulty()).replace(/[\\*]/g, '')).toContain(
      'Seen with: terminate() of a busy worker (3 of 10), process.exit() with busy workers (3 of 10).',
    )
    expect(text.split('Cause (')).toHaveLength(2)
  })

  test('names its first finding, and counts the others', () => {
    const cells = [crashed('default/threads/w', { cause: CAUSE, culprit }), crashed('default/fork/w')]
    expect(conclusionOf(checked(cells, {}, { findings: cells.map((cell) => findingOf([cell])) })).text).toBe(
      'parser 1.2.3 crashed with SIGSEGV in plain use (unloaded-code), and 1 more finding',
    )
  })

  test('does not accuse the package of a fault with no culprit', () => {
    const threw = crashed('default/serial/w', { outcome: 'failed', signal: null, message: 'oops', stacks: [] })
    expect(conclusionOf(checked([threw])).text).toBe('parser 1.2.3: the test with the main thread alone failed: oops')
  })

  test('says what was not tested, and no bound that tells nothing', () => {
    const cells = [
      passed('default/serial/w', once()),
      passed('default/terminate/load', once({ betweenCalls: 1, bound: null })),
      passed('default/terminate/w', once({ betweenCalls: 1, bound: null })),
      passed('default/stop-sweep/w', { ...once(), ...sweepOf({ found: 9, stopped: 6, cut: 3 }, [BINARY]) }),
      skipped('default/handover/w'),
    ]
    const text = piped(checked(cells, { uses: CLEAR }))
    expect(text).toMatch(/^parser 1\.2\.3: no faults seen\n/)
    expect(text).not.toContain('confidence')
    expect(text.match(/^(Native code|Also tested|Not tested): .*/gm)).toEqual([
      'Native code: parser (addon.node)',
      'Also tested: stopping a worker where it calls Node-API, at 6 of 9 places in calls.',
      'Not tested: workers taking turns. TBB is not installed',
      'Not tested: terminate() of a busy worker: every stop fell between calls.',
      'Not tested: stopping a worker at 3 more places in the addon.',
      expect.stringContaining("what parser's addon.node asks of V8 directly"),
    ])
  })

  test.each([
    [{ callsTested: false }, 'calls were not tested'],
    [
      { uses: [...CLEAR, { id: 'vitest-forks', use: 'Vitest forks', verdict: 'not-tested', detail: 'no result' }] },
      'not every use',
    ],
  ])('with %j does not open as if all were clear', (check, words) => {
    expect(piped(checked([passed('default/serial/w')], check)).split('\n')[0]).toContain(words)
  })
})

test.each(Object.keys(BAD_RUNS))('the title of a run %s is not that of a clean one', (name) => {
  const { status, text } = conclusionOf(BAD_RUNS[name])
  expect(['failed', 'unfinished']).toContain(status)
  expect(text).not.toMatch(/no .*faults seen/i)
})

describe('a stack', () => {
  const shown = (changes) =>
    textOf(crashed('a/threads/w', { stacks: [stack({ jsFrames: [], ...changes })] })).match(/(?<=│ ).*/g)
  const inNode = ['a', 'b', 'c', 'd', 'e'].map((name) => `node!${name}+0x1`)

  test('starts at what chose to abort, and ends soon after the addon', () => {
    const abort = ['libc.so.6!raise+0x1', 'libc.so.6!abort+0x1', 'libstdc++.so.6!std::terminate+0x1']
    const own = ['libstdc++.so.6!__cxa_throw+0x1', 'a.node!parse+0x1']
    expect(shown({ frames: [...abort, ...own, ...inNode] })).toEqual([
      '… 3 frames of the abort',
      ...own,
      ...inNode.slice(0, 3),
      '… more frames in the runtime',
    ])
  })

  test('keeps the frame that faulted, and all of Node when no addon is on it', () => {
    const frames = ['libc.so.6!memcpy+0x1', 'libc.so.6!strdup+0x1', 'libc.so.6!setenv+0x1', ...inNode]
    expect(shown({ frames })).toEqual(frames)
  })

  test('names the package of a binary whose file name does not', () => {
    const libraries = ['/p/node_modules/leveldown/node.napi.node', '/p/node_modules/bcrypt/bcrypt.glibc.node']
    const nativeFrames = libraries.map((library) => ({ library, function: 'f' }))
    expect(shown({ frames: ['one', 'two'], nativeFrames })).toEqual(['one [leveldown]', 'two'])
  })
})

describe('markdown', () => {
  const reproduction = { file: 'reproductions/a.cjs', failures: 5, runs: 5 }

  test('has the finding as its title, and the script in place of any path', () => {
    const folder = project({ 'reproductions/a.cjs': "require('parser').parse('```')\n" })
    const runWith = ['env', 'LD_PRELOAD=/ci/isomatrix/dist/native/linux-x64/watcher.so', '/ci/node-22/bin/node']
    const text = markdownReport(faulty({ reproduction: { ...reproduction, runWith }, folder }))
    expect(text).toMatch(/^## parser 1\.2\.3 crashed with SIGSEGV, only if/)
    expect(text).toContain("````js\nrequire('parser').parse('```')\n````")
    expect(text).toContain("env 'LD_PRELOAD=./node_modules/isomatrix/dist/native/linux-x64/watcher.so' node a.cjs")
    expect(text).not.toMatch(/\/ci\/|replay/)
    expect(text).not.toContain(folder)
  })

  test('takes no file from outside the record', () => {
    const root = project({ 'private.txt': 'not for reports', 'run/reproductions/other.cjs': '' })
    symlinkSync(join(root, 'private.txt'), join(root, 'run', reproduction.file))
    for (const file of [reproduction.file, '../private.txt', 'gone.cjs']) {
      const text = markdownReport(faulty({ reproduction: { ...reproduction, file }, folder: join(root, 'run') }))
      expect(text).toContain('Its script is missing')
      expect(text).not.toContain('not for reports')
    }
  })
})
