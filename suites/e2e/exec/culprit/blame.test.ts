// Who is blamed for real crashes, and when nobody is.
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { isRaisedByJavaScript } from '../../../../harness/host/runtime/node-symbols.js'
import { projectWith, runCommand } from '../../../support/addon-project.js'
import { isomatrixJson } from '../../../support/cli.js'
import { letCellsWrite } from '../../../support/view.js'

const script = (code, ...flags) => runCommand(projectWith('faults', {}), ['node', ...flags, '-e', code])
const names = ({ blame }) => blame.suspects.map((suspect) => suspect.package)

test("a crash in libc on a stripped addon's behalf is the addon's", async () => {
  const cwd = projectWith('faults', {})
  await execa('strip', [join(cwd, 'node_modules/blob/a.node')])
  const { cell } = await runCommand(cwd, ['node', '-e', "require('calm'); require('kit').abortNow()"])
  expect(cell).toMatchObject({ culprit: { package: 'fast' }, blame: { reason: expect.stringContaining('libc') } })
})

// A deep stack is cut off in V8's frames, as one under a test runner is.
test.for([0, 200])(
  'a crash in Node while it loads a binary, %d calls deep, is the doing of that package',
  async (depth) => {
    const code = `require('calm'); (function dive(n) { n ? dive(n - 1) : require('kit') })(${depth})`
    const { cell } = await runCommand(projectWith('bad-exports', {}), ['node', '-e', code])
    expect(cell).toMatchObject({ culprit: { package: 'fast' }, blame: { reason: expect.stringContaining('loading') } })
  },
)

test.for([
  [['memcpy', 'node::Buffer::Copy', 'Builtins_InterpreterEntryTrampoline'], false],
  [['memcpy', 'v8::internal::Heap::Scavenge'], false],
  [['abort', 'node::Abort', 'node::Assert', 'Builtins_CallApiCallback'], false],
  [['abort', 'node::Abort', 'node::Abort', 'Builtins_CallApiCallback'], true],
])('whether JavaScript raised the signal in %j is %s', ([names, isRaised]) => {
  expect(isRaisedByJavaScript(names)).toBe(isRaised)
})

test.for([
  ['process.abort()', 'process.abort()', 'JavaScript raised'],
  ['process.kill()', "process.kill(process.pid, 'SIGSEGV')", 'JavaScript raised'],
  ['the heap limit', 'for (const all = []; ; ) all.push(Array(1e5).fill(0))', 'heap'],
])('no addon is blamed for %s, though some are loaded', async ([, code, reason]) => {
  const { cell } = await script(`require('calm'); require('kit'); ${code}`, '--max-old-space-size=16')
  expect(cell).toMatchObject({ ok: false, culprit: null, blame: { suspects: [] } })
  expect(cell.blame.reason).toMatch(new RegExp(`^No addon is to blame.*${reason}`))
})

test('no addon is blamed for a SIGKILL that the command sent', async () => {
  const { cell } = await script("require('calm'); require('kit'); process.kill(process.pid, 'SIGKILL')")
  expect(cell).toMatchObject({ ok: false, signal: 'SIGKILL', culprit: null })
  expect(cell.blame?.suspects ?? []).toEqual([])
})

test('a crash inside Node lists the loaded addons, and blames none', async () => {
  const failedCheck = "new (process.binding('tcp_wrap').TCP)(99)"
  const { cell } = await script(`require('calm'); require('kit'); ${failedCheck}`)
  expect(cell).toMatchObject({ outcome: 'crashed', culprit: null })
  expect(names(cell)).toEqual(['calm', 'fast'])
  expect((await script(failedCheck)).cell.blame.reason).toContain('had loaded no addon')
})

test('a failed assertion has no culprit', async () => {
  const { cell, text } = await script("require('kit'); process.exitCode = 1")
  expect(cell).toMatchObject({ outcome: 'exited', culprit: null, cause: null, testFile: null })
  expect(text).not.toContain('Culprit')
})

test('each distinct crash among the repeats is a finding', async () => {
  letCellsWrite()
  const cwd = projectWith('faults', {
    'main.cjs': `const fs = require('fs')
      fs.appendFileSync('count', '.')
      const turn = fs.readFileSync('count').length
      if (turn === 1) process.abort()
      if (turn === 2) require('kit').segfault()
      if (turn === 3) require('kit').abortNow()`,
  })
  const { result } = await runCommand(cwd, ['node', 'main.cjs'], { repeat: 4 })
  expect(result.findings.map(({ signature, count }) => [signature, count]).sort()).toEqual([
    [expect.stringMatching(/^abort fast!/), 1],
    [expect.stringMatching(/^crash fast!/), 1],
    ['raised by JavaScript with SIGABRT', 1],
  ])
})

test('a signal that is sent to a process is not blamed on the addon that happens to be running', async () => {
  const cwd = projectWith('faults', {
    'main.cjs': `const { Worker } = require('worker_threads')
      const kit = require('kit')
      const sender = new Worker(\`setTimeout(() => process.kill(process.pid, 'SIGSEGV'), 100)\`, { eval: true })
      sender.on('online', () => kit.deadlock())`,
  })
  const { result } = await runCommand(cwd, ['node', 'main.cjs'])
  expect(result.findings).toMatchObject([
    { signature: expect.stringMatching(/ with SIGSEGV$/), culprit: null, cause: null, blame: { on: 'unknown' } },
  ])
})

test('run gives the culprit and the cause too', async () => {
  const cwd = projectWith('unloaded-code', { 'w.cjs': "require('calm'); require('kit'); module.exports = () => 1" })
  const { result } = await isomatrixJson(['run', 'w.cjs', '--mode', 'threads', '--workers', '1'], { cwd })
  expect(result.cells).toMatchObject([
    { trials: { total: 1 }, culprit: { package: 'fast', version: '2.1.0' }, cause: { code: 'unloaded-code' } },
  ])
})

test('a second package that crashed in the same trial is named too', async () => {
  const cwd = projectWith('faults', { 'node_modules/other/package.json': '{ "name": "other", "main": "a.node" }' })
  copyFileSync(join(cwd, 'node_modules/blob/a.node'), join(cwd, 'node_modules/other/a.node'))
  const crash = (name) => `node -e "require('${name}').segfault()"`
  const { result } = await runCommand(cwd, ['sh', '-c', `${crash('kit')}; ${crash('other')}; true`])
  expect(result.findings.map(({ culprit }) => culprit.package).sort()).toEqual(['fast', 'other'])
})
