import { expect, test } from 'vitest'
import { createExperiments } from '../../../harness/diagnose/experiments.js'
import { FaultLog } from '../../../harness/record/fault-log.js'

/** A trial whose fault, if it has one, has its outcome for a signature. */
const trialOf = (outcome, trial) => ({
  ...{ outcome, trial, counts: true, stacks: [], workers: [], main: null },
  faults: outcome === 'passed' ? [] : [{ outcome, signature: outcome }],
})

/** The contrast for the first fault in `seen`, when the change ends every fault. */
function contrastOf(mode, change, seen, again) {
  const cell = { id: 'c', mode, workers: 2, backend: {}, runtime: { path: 'node' }, workload: { name: 'w' } }
  const outcomes = Object.entries(seen).flatMap(([outcome, count]) => Array(count).fill(outcome))
  const log = new FaultLog()
  for (const trial of outcomes.map(trialOf)) log.add(cell, trial)
  const run = async (one, number) => trialOf(one === cell ? again : 'passed', number)
  const results = [{ id: 'c', trials: { total: outcomes.length, outcomes: seen } }]
  return createExperiments([cell], results, log, { runner: { jobs: 2, run } })(log.of('c')[0], change)
}

// In each row the change ends the fault. `again` is how further trials of the unchanged cell end.
test.for([
  { seen: { crashed: 5 }, expected: { trials: 5, conclusive: true } },
  { seen: { crashed: 5, passed: 15 }, expected: { trials: 28, conclusive: true } },
  { seen: { crashed: 3, passed: 17 }, expected: { trials: 19, conclusive: false } },
  { seen: { crashed: 1, failed: 4 }, expected: { trials: 14, conclusive: false } },
  { seen: { crashed: 1, passed: 19 }, expected: undefined },
  { seen: { 'timed-out': 1 }, expected: { trials: 5, conclusive: false } },
  { seen: { crashed: 1 }, again: 'crashed', expected: { trials: 5, conclusive: true } },
  { seen: { crashed: 1 }, again: 'passed', expected: { trials: 14, conclusive: false } },
])(
  'row %#: a contrast is conclusive only for the lowest likely rate of the fault',
  async ({ seen, again, expected }) => {
    expect(await contrastOf('terminate', 'uninterrupted', seen, again)).toEqual(
      expected && { ...expected, fault: null, faults: [] },
    )
  },
)

test('one fault in many trials of a tight loop still gets a contrast, for a suspicion', async () => {
  const contrast = await contrastOf('hammer', 'one-worker', { crashed: 1, passed: 15 })
  expect(contrast).toEqual({ trials: 30, fault: null, faults: [], conclusive: false })
})
