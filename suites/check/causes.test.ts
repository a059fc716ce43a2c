import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import { addonProject, checkJson, fixtureText } from './support.js'

const CASES = [
  { cause: 'not-context-aware', mode: 'main-first', outcome: 'failed', workaround: /child processes/ },
  { cause: 'unloaded-code', mode: 'sequential', outcome: 'crashed', workaround: /on the main thread/ },
  { cause: 'throw-during-teardown', mode: 'terminate', outcome: 'crashed', calls: true, workaround: /calls finish/ },
  { cause: 'shared-handle', mode: 'main-first', outcome: 'crashed', calls: true, workaround: /child processes/ },
  { cause: 'teardown-deadlock', mode: 'terminate', outcome: 'deadlocked', calls: true, workaround: /calls finish/ },
  { cause: 'data-race', mode: 'threads', outcome: 'wrong-result', calls: true, workaround: /child processes/ },
  {
    cause: 'silent-fallback',
    binary: 'not-context-aware',
    wrapper: 'fallback-wrapper',
    mode: 'main-first',
    outcome: 'wrong-layer',
    workaround: /child processes/,
  },
]

describe.for(CASES)('$cause', ({ cause, binary = cause, wrapper, mode, outcome, calls, workaround }) => {
  const workload = calls ? 'calls' : 'load'
  const id = `default/${mode}/${workload}`
  const files = {
    ...(calls && { 'calls.cjs': fixtureText(`causes/${cause}.cjs`) }),
    ...(wrapper && { 'node_modules/addon/index.js': fixtureText(`causes/${wrapper}.cjs`) }),
  }
  const args = ['addon', ...(calls ? ['calls.cjs'] : []), '--mode', mode, '--workload', workload, '--workers', '2']

  test('is named, with a tested workaround and a reproduction that fails', async () => {
    const { exitCode, result, cells } = await checkJson(addonProject(binary, files), args)
    expect(cells[id]).toMatchObject({ outcome, cause: { code: cause } })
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

test('a reproduction needs only Node and the package, and passes with the fixed twin', async () => {
  const cwd = addonProject('unloaded-code')
  const { result } = await checkJson(cwd, ['addon', '--mode', 'sequential', '--repeat', '1'])
  const script = join(result.folder, result.check.findings[0].reproduction.file)
  expect(readFileSync(script, 'utf8')).toContain('npm install addon@1.2.3')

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
    const { exitCode, cells } = await checkJson(addonProject(binary, files), [...args, ...oneCell])
    const cell = cells['default/threads/calls']
    expect(cell.message).toContain(report)
    expect(cell.faults[0].detail).toContain(frame)
    expect(exitCode).toBe(1)
  })

  test('passes the fixed twin', async () => {
    const { cells } = await checkJson(addonProject(`${binary}-fixed`, files), [...args, ...oneCell])
    expect(cells['default/threads/calls'].outcome).toBe('passed')
  })
})
