// Every format renders the result's findings, and groups nothing itself.
import { describe, expect, test } from 'vitest'
import { execReporter } from '../../../harness/reporters/pretty/exec.js'
import { render } from './support/render.js'
import { CAUSE, checkOf, crashed, fault, findingOf, passed, runOf, skipped, stack } from './support/results.js'

const FORMATS = ['pretty', 'exec', 'github', 'markdown', 'html', 'junit']
const shown = async (format, run) => (format === 'exec' ? execReporter().render(run, null) : render(format, run))
const piped = (run) => render('pretty', run)
const ONCE = { total: 1, unexpected: 0, outcomes: { crashed: 1 }, bound: null }

const scanOf = (backend) => [
  {
    ...checkOf(),
    backend,
    via: ['app'],
    problem: null,
    brokenWorkload: null,
    runtimeProblems: [],
    workloads: [],
    noCalls: null,
  },
]

function twoInOneCell(changes) {
  const cell = crashed('a/threads/w', { cause: CAUSE })
  const faults = [fault({ signature: 'crash parser!print' })]
  const other = { ...cell, trial: 4, cause: null, faults, stacks: [stack({ frames: ['parser.node!print_tree+0x2'] })] }
  const findings = [
    findingOf([cell], { counts: { [cell.id]: 2 } }),
    findingOf([other], { counts: { [cell.id]: 1 }, callSite: { file: 'src/print.js', line: 7 } }),
  ]
  return runOf([cell], { findings, ...changes })
}

describe.each(FORMATS)('%s', (format) => {
  test('shows two findings of one cell, each with its own rate and stack', async () => {
    expect(await shown(format, twoInOneCell())).toMatch(
      /2 of 10 trials.*unloaded-code.*drop_cache.*1 of 10 trials.*src\/print\.js:7.*print_tree/s,
    )
  })

  test.each([
    [{ standing: 'known' }, 'known fault'],
    [{ standing: 'excused', excuse: 'It needs a stop.' }, 'It needs a stop.'],
  ])('shows a finding that is %j as one that does not fail the run', async (changes, words) => {
    const cell = crashed('default/command/node', { ok: true, excused: changes.excuse, trials: ONCE })
    const text = await shown(format, runOf([cell], { findings: [findingOf([cell], changes)] }))
    expect(text).toContain('drop_cache')
    expect(text).toContain(words)
    expect(text).not.toMatch(/FAILED|::error|<failure|✗|No crash|passed \[/)
  })

  test('shows a failed cell that belongs to no finding', async () => {
    const trials = { ...ONCE, unexpected: 1, outcomes: { 'harness-error': 1 } }
    const broken = passed('a/fork/w', { ok: false, outcome: 'harness-error', message: 'no warden', trials })
    expect(await shown(format, runOf([crashed('a/threads/w'), broken]))).toContain('no warden')
  })
})

test.each(['pretty', 'github', 'markdown', 'html', 'junit'])("%s shows each of a scan's findings", async (format) => {
  // The second scan has no package that the cell belongs to.
  for (const backend of ['a', 'b']) {
    expect(await shown(format, twoInOneCell({ scan: scanOf(backend) }))).toMatch(
      format === 'pretty' && backend === 'a'
        ? /^(?!.*stack of).*main thread first.*src\/print\.js:7/s
        : /main thread first.*drop_cache.*src\/print\.js:7.*print_tree/s,
    )
  }
})

test.each([
  ['unloaded-code', ['Native stack of']],
  ['held-open', null],
])("exec shows at most the top of one stack for a dependency's %s", async (code, stacks) => {
  const culprit = { package: 'parser', version: '1.2.3', binary: '/app/node_modules/parser/a.node', via: [] }
  const text = await shown('exec', runOf([crashed('default/command/node', { cause: { ...CAUSE, code }, culprit })]))
  expect(text.match(/\w+ stack of/g)).toEqual(stacks)
})

test('one finding is told once, with its rate in each other cell', async () => {
  const text = await piped(runOf([crashed('a/threads/w'), crashed('a/fork/w', { message: 'other' })]))
  expect(text.match(/^✗ \w+\/\S+/gm)).toEqual(['✗ a/threads/w'])
  expect(text).toContain('Also in:\n  │ a/fork/w   3 of 10 trials')
})

test('cells that fail in the same words, and for no finding, are listed together', async () => {
  const text = await piped(runOf(['a/fork/w', 'a/spawn/w'].map((id) => skipped(id, { ok: false }))))
  expect(text).toMatch(/^✗ a\/fork\/w .*TBB.*\n.*--no-skips.*\n {2}Also in:\n {2}│ a\/spawn\/w/)
})

test('fixes keep their order, and say how their trials ended', async () => {
  const cell = crashed('a/threads/w', { cause: CAUSE })
  const fixes = [
    { kind: 'code', text: CAUSE.remedy, tried: null },
    { kind: 'upgrade', text: 'Upgrade.', tried: { failed: 0, of: 20 }, confirmed: true },
    { kind: 'setting', text: 'In a.json', lines: ['"a": 1'], tried: { failed: 2, of: 20 } },
    { kind: 'code', text: 'Wait.', tried: { failed: 0, of: 2 } },
  ]
  const text = await piped(runOf([cell], { findings: [findingOf([cell], { fixes })] }))
  expect(text.split('\n').slice(1, 8)).toEqual([
    '  Fix: Link the addon with -z nodelete.',
    '  Do now (0 of 20 trials failed with it): Upgrade.',
    '  Or (2 of 20 trials failed with it): In a.json:',
    '  │ "a": 1',
    '  Or (0 of 2 trials failed with it, too few to rule out luck): Wait.',
    expect.stringContaining('Cause (unloaded-code)'),
    '  More: docs/causes.md#unloaded-code',
  ])
})

test.each([
  [['new'], 'isomatrix: Found 1 fault.'],
  [['known'], 'isomatrix: Found no new fault, and 1 that does not fail the run.'],
  [['new', 'known', 'excused'], 'isomatrix: Found 1 new fault, and 2 that do not fail the run.'],
])("with findings that are %j, exec's last line is %s", async (standings, line) => {
  const cell = crashed('default/command/node', { ok: !standings.includes('new'), trials: ONCE })
  const findings = standings.map((standing) => findingOf([cell], { standing, fails: standing === 'new' }))
  const text = await shown('exec', runOf([cell], { findings, folder: null }))
  expect(text.trimEnd().split('\n').at(-1)).toBe(line)
})
