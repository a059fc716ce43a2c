import { expect, test } from 'vitest'
import { MODES } from '../../../harness/model/modes.js'
import { CHECK_MODES, tellingCells, withDefaultTrials } from '../../../harness/packages/check/plan.js'
import { withSavings } from '../../../harness/packages/check/savings.js'
import { TrialTotals } from '../../../harness/record/trial-totals.js'
import { cellOf, trialOf } from '../../e2e/records/support.js'

const planOf = (...names) =>
  tellingCells(CHECK_MODES.flatMap((mode) => names.map((name) => cellOf(name, { mode })))).map((cell) =>
    withDefaultTrials(cell, false),
  )
const trialsOf = (cells, name) =>
  Object.fromEntries(cells.filter(({ workload }) => workload.name === name).map(({ mode, repeat }) => [mode, repeat]))

test('beside a workload, load keeps one trial in every mode that a use needs', () => {
  const full = planOf('load', 'mine')
  const saved = withSavings(full, new Map())
  const load = trialsOf(saved, 'load')
  for (const mode of CHECK_MODES.filter((one) => MODES[one].uses.neededBy.length > 0)) expect(load[mode], mode).toBe(1)
  expect(
    saved.find(({ mode, workload }) => mode === 'terminate' && workload.name === 'mine').stopAfter.unexpected,
  ).toBe(3)
  expect(load).not.toHaveProperty('recycle')
  expect(trialsOf(saved, 'mine')).toEqual(trialsOf(full, 'mine'))
})

test('load keeps its trials if no workload reaches the target', () => {
  const alone = trialsOf(planOf('load'), 'load')
  expect(trialsOf(withSavings(planOf('load'), new Map()), 'load')).toEqual(alone)
  const untested = new Map([['mine', 'never loaded the target']])
  expect(trialsOf(withSavings(planOf('load', 'mine'), untested), 'load')).toEqual(alone)
})

test.for([
  ['slow calls', [100, 100], 'passed', true],
  ['one trial', [100], 'passed', false],
  ['quick calls', [50_000, 50_000], 'passed', false],
  ['calls that were quick once', [50_000, 100, 100], 'passed', false],
  ['a fault', [100, 100], 'wrong-result', false],
])('whether hammer has had enough after %s', ([, counts, outcome, isEnough]) => {
  const totals = new TrialTotals(withSavings(planOf('mine'), new Map()).find(({ mode }) => mode === 'hammer'))
  for (const [trial, calls] of counts.entries())
    totals.add(trialOf(trial, outcome, { metrics: { 'hammer.calls': [calls, calls] } }))
  expect(totals.needsNoMoreTrials).toBe(isEnough)
})
