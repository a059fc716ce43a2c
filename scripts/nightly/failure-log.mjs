import { appendFileSync } from 'node:fs'

/** A Vitest reporter that notes each failure at once. The other reporters write nothing if the budget cuts a suite. */
export default class FailureLog {
  /** @param {import('vitest/node').TestCase} test */
  onTestCaseResult(test) {
    const file = process.env.NIGHTLY_FAILURE_LOG
    if (file && test.result().state === 'failed') appendFileSync(file, `${test.fullName}\n`)
  }
}
