// Test files as workloads. The nightly suite has more files, every mode and the newest Node.
import { expect, test } from 'vitest'
import { addonProject, checkJson } from '../check/support.js'
import { FAULTY, HEALTHY } from './cases.js'
import { verdictsOf } from './support.js'
import { expectFaulty, expectHealthy } from './verdicts.js'

test('healthy files pass, also when a thread runs them again and is stopped', async () => {
  expect(await expectHealthy(HEALTHY, ['--mode=terminate', '--workers=1', '--no-compare'])).toEqual([])
})

test('a failure names its test, and a file in which none ran fails', () => expectFaulty(FAULTY, 'threads'))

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
