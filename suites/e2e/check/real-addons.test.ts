import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { installInCache } from '../../../harness/packages/registry/install.js'
import { isomatrixJson, project } from '../../support/cli.js'
import { docExamples } from '../../support/docs.js'
import { restoreCertificates } from '../../support/quick-start.js'
import { CASES, expectCaught } from './real-addons.js'

restoreCertificates()

const named = (name) => CASES.find((entry) => entry.package === name)

test('the example in docs/check.md catches bcrypt, and stops once the cell clearly fails', async () => {
  const args = ['check', 'bcrypt@6.0.0', 'hash.cjs', '--mode', 'terminate', '--workload', 'hash', '--jobs', '2']
  const run = await isomatrixJson(args, { cwd: project(docExamples('check')) })
  expectCaught(named('bcrypt@6.0.0'), run, ['terminate'])
  expect(run.cells['default/terminate/hash'].trials.total).toBeLessThan(20)
})

test('the example in docs/running.md asserts both layers of msgpackr', async () => {
  const cwd = project(docExamples('running', 'Test native and fallback'))
  const cached = await installInCache([{ name: 'msgpackr', version: '1.11.5' }], { allowScripts: false })
  symlinkSync(join(cached, 'node_modules'), join(cwd, 'node_modules'))

  const { exitCode, cells } = await isomatrixJson(['run', '--mode', 'threads,command'], { cwd })
  expect(Object.keys(cells)).toEqual(expect.arrayContaining(['js/command/unit', 'native/threads/strings.test']))
  expect(cells['native/threads/unpack']).toMatchObject({ outcome: 'passed', layer: 'native' })
  expect(cells['js/threads/unpack']).toMatchObject({ outcome: 'passed', layer: 'js' })
  expect(exitCode).toBe(0)

  const env = { MSGPACKR_NATIVE_ACCELERATION_DISABLED: 'true' }
  const broken = await isomatrixJson(['run', '--mode', 'threads,command', '--backend', 'native'], { cwd, env })
  expect(broken.result.cells.map(({ outcome }) => outcome)).toEqual(Array(3).fill('wrong-layer'))
})
