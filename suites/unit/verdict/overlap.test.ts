import { expect, test } from 'vitest'
import { errorFaults } from '../../../harness/verdict/endings.js'
import { withPressure } from '../../../harness/verdict/pressure.js'
import { valueFaults } from '../../../harness/verdict/values.js'
import { observe, say, shape, started, thrown } from './observed.js'

const IN_CHECK = { ...shape('overlap'), workers: 2, compareIfPossible: true }
const wrong = (who) => say('returned', { who, worker: who, iteration: 0, value: null })
const refused = (who) => thrown('call', 'Error: busy', null, who)
const uncaught = (who) => thrown('uncaught', 'Error: from a callback', null, who)

test.for([
  ['a refusal', [refused(0)], []],
  ['a wrong value after a refusal', [refused(0), wrong(1)], []],
  ['a wrong value before a refusal', [wrong(0), refused(1)], ['wrong-result']],
  ["a wrong value before the same worker's refusal", [wrong(0), refused(0)], ['wrong-result']],
  ['an uncaught error after a refusal', [refused(0), uncaught(1)], []],
  ['an uncaught error', [uncaught(0)], ['failed']],
  ['an uncaught error before a refusal', [uncaught(1), refused(0)], ['failed', 'failed']],
])('what remains in check of %s', ([, steps, expected]) => {
  const seen = observe(started, say('overlapped'), steps)
  const differences = steps.filter(({ type }) => type === 'returned').map(({ who }) => ({ who, text: 'not' }))
  const found = [...errorFaults(IN_CHECK, seen), ...valueFaults(IN_CHECK, seen, differences)]
  const faults = withPressure(IN_CHECK, seen, { faulty: [] }, found)
  expect(faults.map(({ outcome }) => outcome)).toEqual(expected)
  expect(withPressure({ ...IN_CHECK, compareIfPossible: false }, seen, { faulty: [] }, found)).toEqual(found)
})
