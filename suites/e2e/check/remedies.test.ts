// The fix for unloaded-code has several parts, and each is needed. The other causes' fixes are their fixed twins.
import { expect, test } from 'vitest'
import { isomatrixJson } from '../../support/cli.js'
import { addonProject } from './support.js'

test.for([
  ['with the old registration', 'unloaded-code-old', ['unloaded-code']],
  ['kept loaded, with the old registration', 'unloaded-code-old-kept', ['not-context-aware']],
  ['kept loaded by the linker, and registered anew', 'unloaded-code-fixed', []],
  ['kept loaded by opening itself, and registered anew', 'unloaded-code-opens-itself', []],
])('an addon that leaves a destructor, %s', async ([, binary, causes]) => {
  const cwd = addonProject(binary, { 'calls.cjs': "require('addon')\nmodule.exports = () => 1" })
  const { result } = await isomatrixJson(['run', 'calls.cjs', '--mode', 'sequential', '--workers', '2'], { cwd })
  expect([result.ok, result.findings.map(({ cause }) => cause?.code)]).toEqual([causes.length === 0, causes])
})
