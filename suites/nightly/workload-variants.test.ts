// Less usual shapes of values, and ways in which a workload gets in its own way. Each must still get the right verdict.
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { checked, ONCE, SMALL } from '../e2e/check/small-check.js'
import { addonProject, checkJson, verdicts } from '../e2e/check/support.js'
import { ROOT } from '../support/cli.js'

test.for([
  ['under an id', '({ [crypto.randomUUID()]: twice(ctx.worker) })'],
  ['in a set with an id', 'new Set([crypto.randomUUID(), twice(ctx.worker)])'],
  ['in a query with an id', "'id=' + crypto.randomUUID() + '&sum=' + twice(ctx.worker)"],
])('a race shows %s', async ([, value]) => {
  const source = `const { twice } = require('addon')\nmodule.exports = (ctx) => ${value}`
  const { exitCode, result } = await checked('ordinary', source, 'threads', '--iterations', '20', '--repeat', '2')
  expect([exitCode, result.findings[0]?.outcome]).toEqual([1, 'wrong-result'])
})

const guarded = (check) => `const { later } = require('addon')
  module.exports = async ({ iteration }) => { const value = await later(iteration); ${check} }`

test.for([
  ['an assertion', "require('node:assert').equal(value, 2 * iteration)"],
  ['an error of its own', "if (value !== 2 * iteration) throw new Error('wrong')"],
])('a wrong value that the workload meets with %s is no refusal of overlapping calls', async ([, check]) => {
  const { exitCode, result } = await checked('ordinary', guarded(check), 'overlap', ...ONCE)
  expect([exitCode, result.findings]).toMatchObject([1, [{ cause: { code: 'not-reentrant' } }]])
})

test.for([
  ['a package that asserts that it is idle', "module.exports = () => require('addon/alone')()"],
  [
    'a workload that counts on the order of its calls',
    `const done = {}
    module.exports = async ({ worker, iteration }) => {
      require('node:assert').equal(done[worker] ?? 0, iteration)
      await require('addon').later(1)
      done[worker] = (iteration + 1) % 4
    }`,
  ],
])('%s is no fault in overlap', async ([, source]) => {
  const alone = `let isBusy
    module.exports = async () => { require('node:assert')(!isBusy); isBusy = true; await require('.').later(1); isBusy = false }`
  const cwd = addonProject('ordinary-fixed', { 'w.cjs': source, 'node_modules/addon/alone.js': alone })
  const { exitCode, result } = await checkJson(cwd, ['addon', 'w.cjs', '--mode', 'overlap', ...SMALL, ...ONCE])
  expect([exitCode, result.cells[0].notices]).toEqual([0, expect.arrayContaining([expect.stringMatching('refuse')])])
})

const EXCLUSIVE = `const fs = require('node:fs')
  module.exports = async (file) => {
    fs.writeFileSync(file, '', { flag: 'wx' })
    await new Promise((done) => setTimeout(done, 30, require('.').twice(1)))
    fs.unlinkSync(file)
  }`

test.for([
  [
    'main-thread-only',
    'threads',
    'w.cjs',
    "module.exports = (ctx) => { process.chdir(ctx.tmpDir); require('addon').twice(1) }",
  ],
  ['shared-file', 'fork', 'w.cjs', "module.exports = (ctx) => require('addon/exclusive')(ctx.tmpDir + '/db')"],
  [
    'shared-file',
    'fork',
    'w.cjs',
    "module.exports = (ctx) => { require('node:child_process').execSync('mkdir lock && sleep 0.03 && rmdir lock', { cwd: ctx.tmpDir }); require('addon').twice(1) }",
  ],
  [
    'shared-file',
    'fork',
    'w.cjs',
    "module.exports = () => { const file = require('node:os').tmpdir() + '/db'; require('addon').start({ file }); return require('addon/kept')(file) }",
  ],
  [
    'shared-state',
    'overlap',
    'w.cjs',
    "module.exports = async (ctx) => { globalThis.last = ctx.iteration; await require('addon').later(1); return last }",
  ],
  [
    'shared-state',
    'overlap',
    'w.cjs',
    "let busy; module.exports = async () => { if (busy) throw new Error('Busy'); busy = true; await require('addon').later(1); busy = false }",
  ],
  [
    'shared-state',
    'overlap',
    'w.mjs',
    `import addon from 'addon'; import { state } from './state.mjs'; export default async (ctx) => { state.last = ctx.iteration; await addon.later(1); return state.last }`,
  ],
])('%s is found in %s for %s (%#)', async ([code, mode, file, source]) => {
  const kept = `module.exports = async (file) => { await require('./exclusive')(file + '.lock'); require('node:fs').writeFileSync(file, '') }`
  const others = {
    'node_modules/addon/kept.js': kept,
    'state.mjs': 'export const state = {}',
    'node_modules/addon/exclusive.js': EXCLUSIVE,
  }
  const cwd = addonProject('ordinary-fixed', { [file]: source, ...others })
  const { exitCode, result } = await checkJson(cwd, ['addon', file, '--mode', mode, ...SMALL, ...ONCE])
  expect([exitCode, result.findings]).toMatchObject([3, [{ cause: { code }, callSite: { file, line: 1 } }]])
})

test('a Mocha file has no default timeout, and its change of folder is its own flaw', async () => {
  const source =
    "it('a', function () { require('node:assert').equal(this.timeout(), 0); process.chdir('.'); require('addon').twice(1) })"
  const cwd = addonProject('ordinary-fixed', { 'w.cjs': source })
  symlinkSync(join(ROOT, 'node_modules/mocha'), join(cwd, 'node_modules/mocha'))
  const { exitCode, result } = await checkJson(cwd, ['addon', 'w.cjs', '--mode', 'threads', ...SMALL, ...ONCE])
  expect([exitCode, result.findings]).toMatchObject([3, [{ cause: { code: 'main-thread-only' } }]])
})

test('a use that was asked for and could not be tested gives 3', async () => {
  const source = "const { default: addon } = await import('addon')\nexport default () => addon.twice(1)"
  const cwd = addonProject('ordinary-fixed', { 'w.mjs': source })
  const { exitCode, result } = await checkJson(cwd, ['addon', 'w.mjs', '--for', 'jest', ...SMALL, ...ONCE])
  expect([exitCode, verdicts(result)]).toEqual([3, { Jest: 'not-tested' }])
})
