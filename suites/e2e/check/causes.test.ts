import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import { isomatrixJson } from '../../support/cli.js'
import { CASES, checkOf, stripped } from './cause-cases.js'
import { addonProject, checkJson, fixtureText } from './support.js'

describe.for(CASES)('$cause', (entry) => {
  const { cause, outcome, workaround } = entry
  const { id, binary, files, args } = checkOf(entry)

  test('is named, with a tested workaround and a reproduction that fails', async () => {
    const { exitCode, result, cells } = await checkJson(addonProject(binary, files), args)
    expect(cells[id]).toMatchObject({ outcome, cause: { code: cause, suspected: false } })
    expect(exitCode).toBe(1)
    const [finding] = result.check.findings
    expect(finding.cells).toEqual([id])
    expect(finding.cause.workaround).toEqual({ text: expect.stringMatching(workaround), tested: true })
    expect(finding.reproduction.failures).toBeGreaterThan(0)
  })

  test('is gone in the fixed twin', async () => {
    const { exitCode, result, cells } = await checkJson(addonProject(`${binary}-fixed`, files), [
      ...args,
      '--repeat',
      '3',
    ])
    expect(cells[id].trials.outcomes).toEqual({ passed: 3 })
    expect(result.check.findings).toEqual([])
    expect(exitCode).toBe(0)
  })
})

test.for([
  { build: 'with debug information', prepare: (cwd) => cwd, name: 'look_up' },
  { build: 'without symbols', prepare: stripped, name: null },
])("a null dereference in the addon's own code is no shared handle, $build", async ({ prepare, name }) => {
  const cwd = await prepare(
    addonProject('null-dereference', { 'calls.cjs': "module.exports = require('addon').lookUp" }),
  )
  const { cells } = await checkJson(cwd, [
    'addon',
    'calls.cjs',
    '--mode',
    'main-first',
    '--workload',
    'calls',
    '--workers',
    '2',
  ])
  const { cause, stacks } = cells['default/main-first/calls']
  expect(cause).toMatchObject({ code: 'null-pointer', suspected: false })
  expect(stacks[0].nativeFrames).toHaveLength(stacks[0].frames.length)
  expect(stacks[0].nativeFrames[0]).toMatchObject({
    library: expect.stringMatching(/node_modules.addon.addon\.node$/),
    function: name,
    offset: expect.any(Number),
    unloaded: false,
  })
})

test('a cause whose reproduction passes is a suspicion, in every report', async () => {
  // A script is run in an empty folder, so this workload calls the addon only in a trial.
  const calls = `const { sum } = require('addon')
    module.exports = (ctx) => require('node:fs').existsSync('reproduction.cjs') || sum(ctx.worker * 1000 + ctx.iteration)`
  const cwd = addonProject('data-race', { 'calls.cjs': calls })
  const formats = ['pretty', 'markdown', 'html', 'junit', 'github']
  const { result, cells } = await checkJson(cwd, [
    ...['addon', 'calls.cjs', '--mode', 'threads', '--workload', 'calls', '--workers', '2'],
    ...formats.flatMap((format) => ['--reporter', `${format}=${format}.out`]),
  ])
  const suspicion = { code: 'data-race', suspected: true, evidence: expect.stringContaining('reproduction did not') }
  expect(result.check.findings).toMatchObject([{ cause: suspicion, reproduction: { failures: 0 } }])
  expect(cells['default/threads/calls'].cause).toMatchObject(suspicion)
  for (const format of formats) {
    const report = readFileSync(join(cwd, `${format}.out`), 'utf8')
    expect(report, format).toContain('Suspected cause')
    expect(report, format).not.toMatch(/Cause \\?\(/)
  }
})

test('a reproduction needs only Node and the package, and passes with the fixed twin', async () => {
  const cwd = addonProject('unloaded-code')
  const { result } = await checkJson(cwd, ['addon', '--mode', 'sequential', '--repeat', '1'])
  const script = join(result.folder, result.check.findings[0].reproduction.file)
  expect(readFileSync(script, 'utf8')).toContain('gets them: addon@1.2.3')

  const runIn = (folder) => {
    copyFileSync(script, join(folder, 'bug.cjs'))
    return execa(process.execPath, ['bug.cjs'], { cwd: folder, reject: false })
  }
  expect((await runIn(cwd)).signal).toBe('SIGSEGV')
  expect((await runIn(addonProject('unloaded-code-fixed'))).exitCode).toBe(0)
})

test.for([
  { outcome: 'crashed', inChild: 'addon.segfault()' },
  { outcome: 'failed', inChild: 'addon.missing()' },
  { outcome: 'wrong-result', inChild: '2' },
])('a fault that only child processes show gets a reproduction: $outcome', async ({ outcome, inChild }) => {
  const calls = `const addon = require('addon')\nmodule.exports = () => (process.send ? ${inChild} : 1)`
  const args = ['addon', 'calls.cjs', '--mode', 'fork', '--workload', 'calls', '--repeat', '1', '--workers', '2']
  const { result, cells } = await checkJson(addonProject('faults', { 'calls.cjs': calls }), args)
  expect(cells['default/fork/calls'].outcome).toBe(outcome)
  const { failures, runs } = result.check.findings[0].reproduction
  expect(runs).toBeGreaterThan(0)
  expect(failures).toBe(runs)
})

describe.for([
  { sanitizer: 'thread', binary: 'data-race-tsan', source: 'data-race', report: 'data race', frame: 'sum' },
  {
    sanitizer: 'address',
    binary: 'heap-overflow-asan',
    source: 'heap-overflow',
    report: 'heap-buffer-overflow',
    frame: 'dashes',
  },
])('--sanitizer $sanitizer', ({ sanitizer, binary, source, report, frame }) => {
  const files = { 'calls.cjs': fixtureText(`causes/${source}.cjs`) }
  const args = ['addon', 'calls.cjs', '--sanitizer', sanitizer, '--no-compare']
  const oneCell = ['--mode', 'threads', '--workload', 'calls', '--repeat', '1', '--workers', '2']

  test('fails the cell with the report and its stack', async () => {
    const { exitCode, cells, result } = await checkJson(addonProject(binary, files), [...args, ...oneCell])
    const cell = cells['default/threads/calls']
    expect(cell.message).toContain(report)
    expect(cell.faults[0].detail).toContain(frame)
    const sources = cell.stacks[0].nativeFrames.map(({ source }) => source)
    expect(sources).toContainEqual(expect.stringMatching(/^(data-race|memcpy-race|heap-overflow)\.c:\d+$/))
    expect(result.check.findings[0].reproduction.failures).toBeGreaterThan(0)
    expect(exitCode).toBe(1)
  })

  test('passes the fixed twin', async () => {
    const { cells } = await checkJson(addonProject(`${binary}-fixed`, files), [...args, ...oneCell])
    expect(cells['default/threads/calls'].outcome).toBe('passed')
  })
})

test('a race through memcpy escapes ThreadSanitizer, as the manual says, but not the comparison of values', async () => {
  const cwd = addonProject('memcpy-race-tsan', { 'calls.cjs': fixtureText('causes/data-race.cjs') })
  const flags = ['--sanitizer', 'thread', '--mode', 'threads', '--workers', '2', '--iterations', '100']
  const { cells } = await isomatrixJson(['run', 'calls.cjs', ...flags], { cwd })
  const outcomes = cells['default/threads/calls'].faults.map(({ outcome }) => outcome)
  expect(new Set(outcomes)).toEqual(new Set(['wrong-result']))
})
