// `check` names and reproduces a broken rule of Node-API, with no crash.
import { expect, test } from 'vitest'
import { addonProject, checkJson } from '../e2e/check/support.js'

const ARGUMENTS = ['--mode', 'handover', '--workload', 'calls', '--workers', '2', '--iterations', '1']

test.for([
  { cause: 'wrong-thread', name: 'envOnNativeThread', evidence: /napi_get_version.*misuse\.c:\d+.*It was made at/ },
  { cause: 'used-after-teardown', name: 'staticReference', evidence: /torn down.*made by napi_create_reference/ },
  { cause: 'shared-handle', name: 'sharedReference', evidence: /another JavaScript thread.*napi_create_reference/ },
])('$cause is named with no crash, and reproduced', { timeout: 180_000 }, async ({ cause, name, evidence }) => {
  const cwd = addonProject('misuse', { 'calls.cjs': `module.exports = require('addon').${name}` })
  const { exitCode, result, cells } = await checkJson(cwd, ['addon', 'calls.cjs', ...ARGUMENTS])
  expect(cells['default/handover/calls']).toMatchObject({
    outcome: 'failed',
    cause: { code: cause, suspected: false, evidence: expect.stringMatching(evidence) },
  })
  const { failures, runs } = result.check.findings[0].reproduction
  expect(failures).toBe(runs)
  expect(exitCode).toBe(1)
})
