import { expect, test } from 'vitest'
import { createContrastRunner } from '../../../harness/diagnose/contrast.js'

const cell = { id: 'c', mode: 'terminate', workers: 2, runtime: { path: 'node' }, workload: { name: 'w' } }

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
    const [outcome] = Object.keys(seen)
    const result = {
      outcome,
      faults: [],
      trials: { total: Object.values(seen).reduce((a, b) => a + b), outcomes: seen },
    }
    const runner = {
      jobs: 2,
      run: async ({ mode }) => ({ counts: true, outcome: mode === cell.mode ? again : 'passed' }),
    }
    const contrast = createContrastRunner(runner, 'load.cjs', [{ cell, result }])
    expect(await contrast({ cell, result, trial: result }, 'uninterrupted')).toEqual(
      expected && { ...expected, fault: null },
    )
  },
)

test('one fault in many trials of a tight loop still gets a contrast, for a suspicion', async () => {
  const hammer = { ...cell, mode: 'hammer' }
  const result = { outcome: 'crashed', faults: [], trials: { total: 16, outcomes: { crashed: 1, passed: 15 } } }
  const runner = { jobs: 2, run: async () => ({ counts: true, outcome: 'passed' }) }
  const contrast = createContrastRunner(runner, 'load.cjs', [{ cell: hammer, result }])
  expect(await contrast({ cell: hammer, result, trial: result }, 'one-worker')).toEqual({
    trials: 30,
    fault: null,
    conclusive: false,
  })
})
