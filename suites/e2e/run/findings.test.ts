import { expect, test } from 'vitest'
import { isomatrixJson } from '../../support/cli.js'
import { addonProject } from '../check/support.js'

async function findingsOfRun(binary, mode, call = '() => 1') {
  const cwd = addonProject(binary, { 'w.cjs': `require('addon')\nmodule.exports = ${call}` })
  const { result } = await isomatrixJson(['run', 'w.cjs', '--mode', mode, '--workers', '2'], { cwd })
  return result.findings
}

test.for([
  { code: 'not-context-aware', mode: 'main-first', remedy: /NODE_MODULE_INIT/ },
  { code: 'unloaded-code', mode: 'sequential', remedy: /nodelete/ },
])('a trial of `run` is enough to name $code', async ({ code, mode, remedy }) => {
  const cause = {
    code,
    evidence: expect.stringContaining('addon.node'),
    suspected: false,
    remedy: expect.stringMatching(remedy),
    workaround: { text: expect.stringContaining('main thread'), tested: false },
  }
  expect(await findingsOfRun(code, mode)).toMatchObject([{ cause, culprit: { package: 'addon' }, fails: true }])
})

test('a workload that throws beside a healthy addon gets no cause, culprit or fix', async () => {
  const findings = await findingsOfRun('not-context-aware-fixed', 'threads', "() => { throw new Error('mine') }")
  expect(findings).toMatchObject([{ outcome: 'failed', cause: null, culprit: null, fixes: [] }])
})
