// Test files as workloads: in every mode, on this Node and the newest.
import { join } from 'node:path'
import { execa, execaSync } from 'execa'
import { describe, expect, test } from 'vitest'
import { MODE_NAMES } from '../../harness/model/modes.js'
import { addonProject, checkJson } from '../e2e/check/support.js'
import { FAULTY, HEALTHY, HEALTHY_IN_OTHER_FORMATS, MORE_FAULTY } from '../e2e/run/test-files/cases.js'
import { verdictsOf, withMocha } from '../e2e/run/test-files/support.js'
import { expectFaulty, expectHealthy } from '../e2e/run/test-files/verdicts.js'
import { cleanEnv, isomatrixJson, project, ROOT } from '../support/cli.js'
import { installedProject } from '../support/installed.js'

const newest = execaSync(process.execPath, [join(ROOT, 'scripts/fetch-node.mjs'), 'newest']).stdout

test('no mode raises an alarm for a healthy file', async () => {
  const skipped = await expectHealthy(HEALTHY, ['--mode', MODE_NAMES.join(), '--workers=2'])
  expect(skipped.filter((id) => !/\/(realm|overlap|collect)\//.test(id))).toEqual([
    // These files load no addon, so they have no sites to sweep.
    'default/stop-sweep/mocha-config',
    'default/stop-sweep/node-order',
    'default/stop-sweep/script-main',
    'default/reevaluate/node-order',
  ])
})

test('reevaluate does not blame a test file for what only the mode cannot do', async () => {
  const once = "if (globalThis.isLoaded) throw new Error('loaded twice'); globalThis.isLoaded = true"
  const support = { 'node_modules/once/index.js': once, 'node_modules/waits/index.mjs': 'await 0' }
  const cwd = project({
    ...support,
    'global.cjs': "require('once'); require('node:test')('a', () => {})",
    'waits.mjs': "import 'waits/index.mjs'; import test from 'node:test'; test('a', () => {})",
  })
  const { result } = await isomatrixJson(['run', 'global.cjs', 'waits.mjs', '--mode=reevaluate', '--no-compare'], {
    cwd,
  })
  expect(result.cells.map(({ outcome }) => outcome)).toEqual(['passed', 'skipped'])
})

describe.each([
  ['this Node', process.execPath],
  ['the newest Node', newest],
])('on %s', (_, node) => {
  const flags = ['--runtime', node]

  test('healthy files pass in each format', async () => {
    const files = { ...HEALTHY, ...HEALTHY_IN_OTHER_FORMATS }
    expect(await expectHealthy(files, [...flags, '--mode=serial,terminate', '--workers=2', '--no-compare'])).toEqual([])
  })

  test.each(['threads', 'fork'])('faulty files fail in %s', (mode) =>
    expectFaulty({ ...FAULTY, ...MORE_FAULTY }, mode, flags),
  )
})

const CHECKS_SUMS = `for (let n = 0; n < 100; n++) {
  const value = Math.floor(Math.random() * 1000)
  require('node:assert').equal(require('addon').sum(value), 64 * value + 2016)
}`

test.each([
  ['Mocha', `it('sums', function () { this.timeout(0); ${CHECKS_SUMS} })`],
  ['node:test', `require('node:test')('sums', () => { ${CHECKS_SUMS} })`],
  ['script', CHECKS_SUMS],
])('check finds a race with a %s file, reproduces it, and clears the fixed twin', async (_, source) => {
  const args = ['addon', 'sums.cjs', '--mode=threads', '--workload=sums', '--workers=2', '--repeat=3']
  const check = (binary) => checkJson(withMocha(addonProject(binary, { 'sums.cjs': source })), args)
  const { result } = await check('data-race')
  expect(result.cells[0].outcome).toBe('failed')
  expect(result.check.findings[0].reproduction.failures).toBeGreaterThan(0)
  expect((await check('data-race-fixed')).result.cells[0].outcome).toBe('passed')
})

test('describeMatrix runs commands, and a suite that lists itself does not start itself for ever', async () => {
  const command = ['node', 'node_modules/vitest/vitest.mjs', 'run', '--pool=threads', '--reporter=verbose']
  const config = { commands: { self: command }, backends: { js: {} }, timeout: '3m' }
  const cwd = installedProject({
    'a.test.ts': `import { describeMatrix } from 'isomatrix/vitest'\ndescribeMatrix(${JSON.stringify(config)})`,
  })
  const { stdout } = await execa('node', command.slice(1), { cwd, env: cleanEnv({ NO_COLOR: '1' }), extendEnv: false })
  expect(stdout).toMatch(/✓ .*js\/command\/self/)
})

test('check sees whether a test file loads the target, and a test that only the main thread runs', async () => {
  const cwd = addonProject('not-context-aware', {
    'skips.cjs': `const { test } = require('node:test')
      test('plain', () => {})
      test('native', (t) => { try { require('addon') } catch { t.skip() } })`,
    'other.cjs': 'console.log(1)',
  })
  const flags = ['--mode=main-first', '--workload=skips,other', '--workers=1', '--repeat=1']
  const { result } = await checkJson(cwd, ['addon', 'skips.cjs', 'other.cjs', ...flags])
  expect(verdictsOf(result)['default/main-first/skips']).toMatch(/^wrong-/)
  expect(result.notices).toContain('The workload "other" never loaded the target, so it tested no calls.')
  expect(result.notices.join()).not.toContain('"skips" never')
})
