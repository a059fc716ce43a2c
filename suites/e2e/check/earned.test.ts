// A tick needs calls that were made and compared, and a workload's own fault is never the package's.
// suites/nightly/ordinary-workloads.test.ts puts the same habits through whole checks.
import { copyFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { whyNoWatcher } from '../../../harness/host/watcher.js'
import { fixture, isomatrix, project } from '../../support/cli.js'
import { freePort, HABITS, workloadOf } from './ordinary.js'
import { checked, ONCE, SMALL } from './small-check.js'
import { addonProject, check, checkJson, verdicts } from './support.js'

test.for([
  ['fixed port', 'threads'],
  ['one file', 'fork'],
  ['lock file', 'terminate'],
  ['timer', 'serial'],
  ['shared variable', 'overlap'],
])("%s is the workload's flaw in %s, with its line", async ([habit, mode]) => {
  const { source, line } = workloadOf('later', [habit], await freePort())
  const { exitCode, result } = await checked('ordinary-fixed', source, mode, ...ONCE)
  expect(result.findings).toMatchObject([
    {
      blame: { on: 'your-code' },
      culprit: null,
      cause: { code: HABITS[habit].flaw },
      callSite: { file: 'w.cjs', line },
      fixes: [{ kind: 'code' }],
    },
  ])
  expect(new Set(Object.values(verdicts(result)))).toEqual(new Set(['not-tested']))
  expect(exitCode).toBe(3)
})

test("a flaw is in every kind of report, and the package's crash beats it", async () => {
  const { source } = workloadOf('twice', ['fixed port'], await freePort())
  const crashes = "\nif (process.send) process.on('exit', () => process.kill(process.pid, 'SIGSEGV'))"
  const cwd = addonProject('ordinary-fixed', {
    'w.cjs': source,
    'crash.cjs': `require('addon')${crashes}\nmodule.exports = () => 1`,
  })
  const flags = ['--mode', 'fork', '--workers', '2', '--iterations', '2', ...ONCE]
  const reporters = ['markdown=r.md', 'html=r.html', 'junit=r.xml', 'github=r.txt'].flatMap((one) => [
    '--reporter',
    one,
  ])
  const { stdout, exitCode } = await check(cwd, ['addon', 'w.cjs', 'crash.cjs', ...flags, ...reporters])
  expect(stdout).toMatch(
    /Your workload "w": listens on port \d+.*\n {2}Your line: w\.cjs:\d+\n {2}Do now: Listen on port 0/,
  )
  expect(exitCode).toBe(1)
})

test('clocks, ids, counters and harmless files pass, and the rest of the value is compared', async () => {
  const habits = ['coarse clock', 'duration', 'log line', 'id as a key', 'thread and process', 'shared log']
  const { exitCode, result } = await checked(
    'ordinary-fixed',
    workloadOf('later', habits).source,
    'threads,overlap',
    ...ONCE,
  )
  expect(result.cells).toMatchObject([0, 1].map(() => ({ outcome: 'passed', compared: true })))
  expect(result.cells[0].varying).toContain('value.byId (keys)')
  expect(result.cells[0].varying).not.toContain('value.value')
  expect(exitCode).toBe(0)
})

test("which thread a workload is on is its own affair, but not a package's answer there", async () => {
  const own = await checked('ordinary-fixed', workloadOf('twice', ['kind of thread']).source, 'threads', ...ONCE)
  expect([own.exitCode, own.result.cells[0].varying]).toEqual([0, ['value.isMain']])
  const cwd = addonProject('ordinary-fixed', {
    'node_modules/addon/index.js': `const { twice } = require('./addon.node')
      exports.twice = (number) => (require('node:worker_threads').isMainThread ? twice(number) : number)`,
    'w.cjs': workloadOf('twice', ['kind of thread']).source,
  })
  const { exitCode, result } = await checkJson(cwd, ['addon', 'w.cjs', '--mode', 'threads', ...SMALL, ...ONCE])
  expect([exitCode, result.cells[0].outcome]).toEqual([1, 'wrong-result'])
})

test('a race shows beside a clock, even in one text', async () => {
  const source = "module.exports = (ctx) => Date.now() + ': ' + require('addon').twice(ctx.worker)"
  const { exitCode, result } = await checked('ordinary', source, 'threads', '--iterations', '20')
  expect(result.findings).toMatchObject([{ outcome: 'wrong-result', cause: { code: 'data-race' } }])
  expect(exitCode).toBe(1)
})

test.for([
  ['differs', 'return 2', 'value is 2, not 1'],
  ['throws', "throw new Error('torn')", 'Error: torn'],
])('a repeat that %s only in threads does not switch its own detector off', async ([, wrong, message]) => {
  const source = `let count = 0
    module.exports = () => { if (!require('node:worker_threads').isMainThread && ++count > 4) ${wrong}; return 1 }`
  const { exitCode, stdout } = await isomatrix(['run', 'w.cjs', '--mode', 'hammer', ...SMALL], {
    cwd: project({ 'w.cjs': source }),
  })
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining(message)])
})

test('a call that cannot be made twice is no fault, whatever its error says', async () => {
  const source = `const keys = new Set()
    module.exports = ({ worker, iteration }) => {
      if (keys.size === keys.add(worker + '/' + iteration).size) throw new Error('Constraint ' + iteration + ' failed')
      return require('addon').twice(1)
    }`
  const { exitCode, result } = await checked('ordinary-fixed', source, 'handover')
  expect([exitCode, result.cells[0].notices]).toEqual([
    0,
    expect.arrayContaining([expect.stringContaining('made again')]),
  ])
})

test('a part that changes in only a few serial calls earns no tick', async () => {
  const source = `module.exports = (ctx) =>
    require('addon').twice(ctx.worker === 0 && ctx.iteration === 1 ? process.pid : 1)`
  const { exitCode, result } = await checked('ordinary-fixed', source, 'fork', ...ONCE)
  expect([exitCode, result.check.flaws]).toMatchObject([3, [{ kind: 'unsteady-value', what: 'value' }]])
})

test('wrong values from calls that overlap fail', async () => {
  const source = "const { later } = require('addon')\nmodule.exports = (ctx) => later(ctx.iteration)"
  const { exitCode, result } = await checked('ordinary', source, 'overlap')
  expect([exitCode, result.findings]).toMatchObject([1, [{ cause: { code: 'not-reentrant', suspected: false } }]])
})

test.skipIf(whyNoWatcher())("a library that one worker's stop breaks for the others fails", async () => {
  const { exitCode, result } = await checked('ordinary', workloadOf('boxed', []).source, 'stop-sweep')
  expect([exitCode, result.findings[0].example.message]).toEqual([1, expect.stringContaining('poisoned')])
})

test.for([
  ['never calls', 'module.exports = () => 1', 3],
  ['calls only as it loads', 'const doubler = new addon.Doubler()\nmodule.exports = () => 1', 3],
  [
    'calls an object that it made as it loaded',
    'const one = new addon.Doubler()\nmodule.exports = () => one.twice(1)',
    0,
  ],
])('a workload that %s', async ([, source, code]) => {
  const { exitCode, result } = await checked(
    'ordinary-fixed',
    `const addon = require('addon')\n${source}`,
    'fork',
    ...ONCE,
  )
  expect([exitCode, verdicts(result)['Child processes']]).toEqual([code, code === 0 ? 'no-faults-seen' : 'not-tested'])
})

test.skipIf(whyNoWatcher())('a crash while loading fails your own package, and is never under a plain OK', async () => {
  const flags = ['--mode', 'stop-sweep', '--workload', 'load']
  const env = { ASSERT_WHILE_LOADING: '1' }
  const own = project({ 'package.json': '{ "name": "mine", "main": "addon.node" }' })
  copyFileSync(fixture('build/unchecked-status.node'), join(own, 'addon.node'))
  expect((await check(own, ['.', ...flags], env)).exitCode).toBe(1)
  const { exitCode, stdout } = await check(addonProject('unchecked-status'), ['addon', ...flags], env)
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringMatching(/^The check passed: .* faults? that do(es)? not fail it\./m),
  ])
})
