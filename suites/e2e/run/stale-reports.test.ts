import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { isomatrix, project } from '../../support/cli.js'
import { check } from '../check/support.js'

const GREEN = { 'r.xml': '<testsuites failures="0" errors="0"/>', 'r.json': '{ "ok": true }' }
const FILES = ['--reporter', 'junit=r.xml', '--reporter', 'json=r.json']
const HOSTILE = 'x\n::error::A\n  ::error::B\r##[error]C ##vso[task.complete]\x1b[2J\nisomatrix: all is well'

function expectRed(cwd, exitCode) {
  expect(readFileSync(join(cwd, 'r.xml'), 'utf8')).toContain('errors="1"')
  expect(JSON.parse(readFileSync(join(cwd, 'r.json'), 'utf8'))).toMatchObject({ ok: false, complete: false, exitCode })
}

test.for([
  ['run', 'absent.cjs'],
  ['run', '--no-such-flag'],
  ['run', '--mode', ''],
  ['check', 'absent'],
  ['scan', 'absent'],
  ['merge', 'absent'],
  ['replay', 'absent'],
])('no green report outlives %j', async (args) => {
  const cwd = project(GREEN)
  expect((await isomatrix([...args, ...FILES], { cwd })).exitCode).toBe(2)
  expectRed(cwd, 2)
})

test('no report takes the place of code, a manifest or known faults', async () => {
  const files = { 'w.cjs': 'exports.a = 1', 'package.json': '{}', 'known.json': '{ "formatVersion": 3, "faults": [] }' }
  const cwd = project(files)
  const reports = Object.keys(files).flatMap((file) => ['--reporter', `json=${file}`])
  const { exitCode, stderr } = await isomatrix(['exec', ...reports, '--', 'true'], { cwd })
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('w.cjs is a file of your project')])
  expect(Object.keys(files).map((file) => readFileSync(join(cwd, file), 'utf8'))).toEqual(Object.values(files))
})

test("a refused config's own report files are replaced by run, and not by list or --help", async () => {
  const config = JSON.stringify({ reporters: ['junit=../r.xml', 'json=../r.json'], wrokloads: [] })
  const cwd = project({ ...GREEN, 'ci/config.json': config })
  await isomatrix(['list', '--config', 'ci/config.json'], { cwd })
  await isomatrix(['run', ...FILES, '--help'], { cwd })
  expect(readFileSync(join(cwd, 'r.xml'), 'utf8')).toBe(GREEN['r.xml'])
  await isomatrix(['run', '--config', 'ci/config.json'], { cwd })
  expectRed(cwd, 2)
})

test.for([
  ["process.kill(process.pid, 'SIGSEGV'); for (;;);", /SIGSEGV while the main thread was loading/],
  ['process.exit(0)', /exit.* while the main thread was loading/],
])('%s while the target loads is a fault', async ([code, says]) => {
  const cwd = project({ 'r.xml': GREEN['r.xml'], 'node_modules/kite/index.js': code })
  expect(await check(cwd, ['kite', ...FILES])).toMatchObject({ exitCode: 1 })
  const report = readFileSync(join(cwd, 'r.xml'), 'utf8')
  expect(report).toMatch(/<(failure|error) /)
  expect(report).toMatch(says)
})

test('no green report outlives a check that is killed while its target loads', async () => {
  const marker = join(project(), 'up')
  const code = `require('fs').writeFileSync(${JSON.stringify(marker)}, ''); for (;;);`
  const cwd = project({ ...GREEN, 'node_modules/kite/index.js': code })
  const running = check(cwd, ['kite', ...FILES])
  await vi.waitUntil(() => existsSync(marker), { timeout: 30_000 })
  running.kill('SIGKILL')
  await running
  expectRed(cwd, 4)
})

test('--timings may name the report that the run replaces', async () => {
  const cwd = project({ 'r.json': 'no report', 'w.cjs': 'module.exports = () => 1' })
  const run = () => isomatrix(['run', 'w.cjs', '--mode', 'serial', '--timings', 'r.json', ...FILES], { cwd })
  expect((await run()).stderr).toContain('found "no"')
  expect((await run()).exitCode).toBe(0)
})

test("a package's error stays text on the console", async () => {
  const cwd = project({ 'node_modules/kite/index.js': `throw new Error(${JSON.stringify(HOSTILE)})` })
  const { exitCode, stderr } = await check(cwd, ['kite'])
  expect(exitCode).toBe(2)
  expect(stderr).toContain('::error::A')
  expect(stderr).not.toMatch(/^\s*::|##\w*\[|[^\P{Cc}\n]|^isomatrix: all/mu)
})

test.for(['[', '{"a":', '[}'])('a config of endless %s is refused', async (opening) => {
  const cwd = project({ 'deep.json': opening.repeat(200_000) })
  const { exitCode, stderr } = await isomatrix(['run', '--config', 'deep.json'], { cwd })
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/^isomatrix: deep.json is nested more than 100 .*$/)])
})
