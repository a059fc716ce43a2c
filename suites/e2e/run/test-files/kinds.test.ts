// How a file's source decides what it is run as.
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { kindOfFile } from '../../../../harness/plan/config/file-kind.js'
import { resolveConfig } from '../../../../harness/plan/config/resolve.js'
import { cellsOf } from '../../../../harness/plan/matrix/build.js'
import { isomatrix, project } from '../../../support/cli.js'
import { withMocha } from './support.js'

const HELPERS = {
  'suite.cjs': "module.exports = () => it('a', () => {})",
  'wrapped.mjs': "export { test } from 'node:test'",
}
const kindOf = (name, source) => kindOfFile(join(withMocha(project({ ...HELPERS, [name]: source })), name))

test.each([
  ['mocha', 'a.js', "describe('a', () => { it('b', () => {}) })"],
  ['mocha', 'a.js', "\uFEFFsuite('a', () => {\r\n test('b', () => {}) })"],
  ['mocha', 'a.ts', "const n: number = 1; describe.skip('a', () => n); export {}"],
  ['mocha', 'a.mjs', "import { it } from 'mocha'; it('a', () => {})"],
  ['mocha', 'a.js', "const text = `\nmodule.exports = 1\n`; it('a', () => text)"],
  ['mocha', 'a.js', "require('./suite.cjs')()"],
  ['node:test', 'a.mjs', "import { describe, it } from 'node:test'; describe('a', () => it('b'))"],
  ['node:test', 'a.cjs', "'use strict'; const { test } = require('node:test'); test('a')"],
  ['node:test', 'a.mjs', "import { test } from './wrapped.mjs'; test('a')"],
  ['script', 'a.js', "// it('a') and module.exports\nrequire('assert').ok(1)"],
  ['script', 'a.js', "const test = (f) => f(); test(() => 'describe(it)')"],
  ['script', 'a.cjs', 'function main() {}\nif (require.main === module) main()'],
  ['script', 'a.mts', 'for (const n of [1] as number[]) await Promise.resolve(n)'],
  ['script', 'a.js', '(async () => { console.log(1) })()'],
  ['workload', 'a.mjs', "import { mock } from 'node:test'; export default () => mock.fn()"],
  ['workload', 'a.mjs', "import { expect } from 'vitest'; const f = () => expect(1); export { f as default }"],
  ['workload', 'a.cts', 'console.log(1); export = () => 1'],
  ['workload', 'a.js', 'syntax error ('],
])('%s: %s with %j', async (kind, name, source) => {
  expect(await kindOf(name, source)).toBe(kind)
})

test.each([
  ['a.js', ''],
  ['a.js', "const addon = require('addon')"],
  ['a.js', "const { sum } = require('addon');\n(ctx) => sum(ctx.worker)"],
  ['a.mjs', 'console.log(1); export function run() {}'],
  ['a.mjs', 'console.log(1); export default { run() {} }'],
  ['a.js', 'console.log(1); module.export = () => 1'],
  ['a.js', 'console.log(1); exports = () => 1'],
  ['a.js', 'console.log(1); exports.run = () => 1'],
  ['a.js', 'const db = new Map()\nasync function run(ctx) { db.get(ctx) }'],
  ['a.ts', 'const db = new Map()\nconst run = (ctx: unknown) => db.get(ctx)'],
])('a workload with a wrong export stays a workload, which fails: %s with %j', async (name, source) => {
  expect(await kindOf(name, source)).toBe('workload')
})

const installed = (name, version = '1.0.0') => ({ [`node_modules/${name}/package.json`]: JSON.stringify({ version }) })

test.each([
  ["import { test } from 'vitest'; test('a', () => {})", installed('vitest'), ['vitest', 'run']],
  ["describe('a', () => { vi.mock('b') })", { ...installed('vitest'), ...installed('jest') }, ['vitest', 'run']],
  ["const { it } = require('@jest/globals'); it('a', () => {})", installed('jest'), ['jest', '--runTestsByPath']],
  ["test('a', () => expect(1).toBe(1))", { ...installed('jest'), ...installed('mocha') }, ['jest', '--runTestsByPath']],
  ["it('a', () => {})", installed('jest'), ['jest', '--runTestsByPath']],
  ["it('a', () => {})", installed('mocha', '7.2.0'), ['mocha']],
  ["require('ava')('a', (t) => t.pass())", installed('ava'), ['ava']],
  ["require('tap').pass()", installed('tap'), ['node']],
])('%j runs under its own runner', async (source, packages, command) => {
  expect(await kindOfFile(join(project({ ...packages, 'a.js': source }), 'a.js'))).toEqual({ command })
})

test.each([
  ["import { test } from 'vitest'; test('a', () => {})", 'for Vitest, which is not installed'],
  ['if (import.meta.main) console.log(1)', 'import.meta.main'],
])('%j is refused, with the way to run it', async (source, advice) => {
  expect(await kindOf('a.js', source)).toEqual({ refusal: expect.stringContaining(advice) })
})

test('a file that declares tests needs Mocha', async () => {
  const cwd = project({ 'a.js': "it('a', () => {})" })
  for (const command of [['run'], ['check', 'not-installed']]) {
    const { exitCode, stderr } = await isomatrix([...command, 'a.js'], { cwd })
    expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/Mocha is not installed.*-- <command>/)])
  }
})

test('a test file is run once by each worker unless iterations are given, and runAs has the last word', async () => {
  const baseDir = project({ 's.js': 'console.log(1)', 'w.js': 'module.exports = () => 1', 'x.js': '' })
  const workloads = ['s.js', 'w.js', { file: 'x.js', runAs: 'script' }]
  const shapes = async (config) =>
    cellsOf(await resolveConfig({ workloads, modes: ['serial'], ...config }, { baseDir, env: {} })).map(
      ({ workload, iterations }) => `${workload.runAs} ${iterations}`,
    )
  expect(await shapes({})).toEqual(['script 1', 'undefined 10', 'script 1'])
  expect(await shapes({ iterations: 3 })).toEqual(['script 3', 'undefined 3', 'script 3'])
})
