// Test files as workloads. The nightly suite has more files, every mode and the newest Node.
import { expect, test } from 'vitest'
import { FAULTY, HEALTHY } from './cases.js'
import { expectFaulty, expectHealthy } from './verdicts.js'

test('healthy files pass, also when a thread runs them again and is stopped', async () => {
  expect(await expectHealthy(HEALTHY, ['--mode=terminate', '--workers=1', '--no-compare'])).toEqual([])
})

test('a failure names its test, and a file in which none ran fails', () => expectFaulty(FAULTY, 'threads'))
