// `check` confirms and reproduces the causes that strike as a worker ends.
import { expect, test } from 'vitest'
import { checkJson } from '../e2e/check/support.js'
import { projectOf, TEARDOWN_CASES } from '../e2e/check/teardown-cases.js'

test.for(TEARDOWN_CASES)('a check of $binary confirms $cause with a reproduction', async (entry) => {
  const { cause, mode, flags, says, names } = entry
  const oneCell = ['--mode', mode, '--workload', 'calls', '--workers', '2', '--timeout', '10s']
  const { result } = await checkJson(await projectOf(entry), ['addon', 'calls.cjs', ...oneCell, ...flags])
  expect(result.check.findings).toMatchObject([{ cause: { code: cause, suspected: false } }])
  const [finding] = result.check.findings
  expect(finding.cause.evidence).toMatch(says)
  expect(finding.cause.evidence).toMatch(names)
  expect(finding.reproduction.failures).toBeGreaterThan(0)
})
