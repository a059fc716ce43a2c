import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrix, isomatrixJson, project } from '../../../support/cli.js'
import { MISUSES, requireOf, sourceAt } from './support.js'

const HANDOVER = ['--mode', 'handover', '--workers', '2', '--iterations', '1', '--no-compare']
const WATCHED = ['--sanitizer', 'napi', '--workers', '1', '--iterations', '1', '--no-compare']

async function run(source, args) {
  const { result } = await isomatrixJson(['run', 'calls.cjs', ...args], { cwd: project({ 'calls.cjs': source }) })
  return result.cells[0]
}

test('each misuse breaks its rule, with the lines that made and used the handle, even if a crash follows', async () => {
  const names = Object.keys(MISUSES)
  const cwd = project(
    Object.fromEntries(names.map((name) => [`${name}.cjs`, `module.exports = ${requireOf('misuse')}.${name}`])),
  )
  const { cells } = await isomatrixJson(['run', ...names.map((name) => `${name}.cjs`), ...HANDOVER], { cwd })
  for (const [name, [rule, kind]] of Object.entries(MISUSES)) {
    const fault = cells[`default/handover/${name}`].faults.find(({ misuse }) => misuse)
    expect(fault, name).toMatchObject({ outcome: 'failed', misuse: { rule, kind } })
    const { used, made, ended } = fault.misuse
    expect(made.place, name).toMatch(/^misuse\.node!/)
    for (const step of [used, made, ended].filter((step) => step?.function))
      expect(sourceAt(step.place), name).toContain(step.function)
  }
  expect(cells['default/handover/failedOutput'].outcome).toBe('crashed')
  expect(cells['default/handover/sharedEnv'].outcome).toBe('failed')
}, 180_000)

test('the fixed twins, and calls that only come close to a rule, pass as workers come and go', async () => {
  const source = `const [fixed, lawful] = [${requireOf('misuse-fixed')}, ${requireOf('lawful')}]
module.exports = () => {
  for (const call of Object.values(fixed)) call()
  require('node:assert').equal(lawful.closeCalls(), 0.25)
}`
  const cell = await run(source, ['--mode', 'handover', '--workers', '4', '--iterations', '2', '--no-compare'])
  expect(cell).toMatchObject({ outcome: 'passed', notices: [] })
  expect(cell.workers.map(({ calls }) => calls)).toEqual([4, 6, 6, 4])
})

test.each([
  ['pointers that Node refuses to follow are not followed', 'lawful.refusedCalls()'],
  ["a fork's child finds no lock held", 'assert.equal(lawful.forkDuringCalls(100), 100)'],
  [
    "an addon's callback can unwind its thread",
    `await fs.promises.stat('.')
const threads = fs.readdirSync('/proc/self/task')
lawful.unwindWork()
while (threads.every((id) => fs.existsSync('/proc/self/task/' + id))) await new Promise(setImmediate)
process.exit(0)`,
  ],
])('under the watcher, %s', async (_, body) => {
  const source = `const [assert, fs, lawful] = [require('node:assert'), require('node:fs'), ${requireOf('lawful')}]
async function main() {\n${body}\n}\nmain()`
  const cwd = project({ 'calls.cjs': source })
  const ran = await isomatrix(['exec', '--sanitizer', 'napi', '--', 'node', 'calls.cjs'], { cwd })
  expect([ran.exitCode, ran.stderr.trim()]).toEqual([0, 'isomatrix: No crash or hang seen.'])
})

test('a child process is watched with --sanitizer napi, and only then', async () => {
  const source = `module.exports = ${requireOf('misuse')}.envOnNativeThread`
  expect((await run(source, ['--mode', 'fork', ...WATCHED])).message).toMatch(/misuse \(wrong-thread\)/)
  expect((await run(source, ['--mode', 'fork', ...WATCHED.slice(2)])).outcome).toBe('passed')
})

test('a watched library still unloads', async () => {
  const cell = await run(`${requireOf('unloaded-code')}\nmodule.exports = () => {}`, ['--mode', 'threads', ...WATCHED])
  expect(cell.outcome).toBe('crashed')
  expect(cell.stacks[0].fault.unloaded).toBe(true)
})

test('the tables stay bounded over 10 million calls, and say when they forget', async () => {
  const source = `const { useValues, useReferences, keepReferences } = ${requireOf('lawful')}
module.exports = (ctx) => {
  const before = process.memoryUsage.rss()
  useValues(1_500_000)
  useReferences(2_000_000)
  ctx.metric('growth', process.memoryUsage.rss() - before)
  keepReferences(130_000)
}`
  const cell = await run(source, ['--mode', 'serial', ...WATCHED])
  expect(cell.outcome).toBe('passed')
  expect(cell.metrics.growth.max).toBeLessThan(8 * 2 ** 20)
  expect(cell.notices).toEqual([expect.stringMatching(/references or more at once/)])
})

test('a runtime that cannot take the watcher has its watched cells skipped, with the reason', async () => {
  const cwd = project({ 'calls.cjs': 'module.exports = () => {}' })
  const runtime = join(cwd, 'node')
  writeFileSync(runtime, `#!/bin/sh\nexec "${process.execPath}" --no-addons "$@"\n`, { mode: 0o755 })
  const { result } = await isomatrixJson(['run', 'calls.cjs', ...HANDOVER, '--runtime', runtime], { cwd })
  expect(result.cells[0]).toMatchObject({ outcome: 'skipped', message: expect.stringMatching(/cannot be watched/) })
  const command = ['exec', '--sanitizer', 'napi', '--runtime', runtime, '--', 'node', 'calls.cjs']
  expect((await isomatrix(command, { cwd })).exitCode).toBe(3)
})
