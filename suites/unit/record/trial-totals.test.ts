import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MAX_METRIC_VALUES } from '../../../harness/record/metrics.js'
import { TrialTotals } from '../../../harness/record/trial-totals.js'
import { boundText } from '../../../harness/reporters/view/status.js'
import { TrialQueue } from '../../../harness/run/trial-queue.js'
import { exitCodeOf } from '../../../harness/verdict/exit-code.js'
import { cellOf, trialOf } from '../../e2e/records/support.js'

function resultOf(trials) {
  const totals = new TrialTotals(cellOf('w'))
  for (const trial of trials) totals.add(trial)
  return totals.result()
}

test('the details are those of the first unexpected trial, else the first fault, else the first', () => {
  const trials = [
    trialOf(0),
    trialOf(1),
    trialOf(2, 'crashed', { ok: true }),
    trialOf(3, 'failed'),
    trialOf(4, 'crashed'),
  ]
  expect(resultOf(trials.slice(0, 2))).toMatchObject({ trial: 0, ok: true })
  expect(resultOf(trials.slice(0, 3))).toMatchObject({ trial: 2, ok: true, trials: { bound: null } })
  expect(resultOf(trials)).toMatchObject({
    trial: 3,
    ok: false,
    outcome: 'failed',
    trials: { total: 5, unexpected: 2, outcomes: { passed: 2, crashed: 2, failed: 1 }, bound: null },
  })
})

test('the result does not depend on the order in which trials end, nor on one being told twice', () => {
  const trials = ['passed', 'crashed', 'passed', 'harness-error', 'failed', 'passed'].map((outcome, n) =>
    trialOf(n, outcome, { metrics: { x: [0.1 * n, 1e9 / 7] }, artifacts: [{ path: 'f', bytes: n, sha256: '' }] }),
  )
  const orders = fc.shuffledSubarray([...trials, ...trials], { minLength: 12 })
  fc.assert(
    fc.property(orders, (order) => void expect(resultOf(order)).toEqual(resultOf(trials))),
    { seed: 6 },
  )
})

test('300 clean trials bound the fault rate just below 1%', () => {
  expect(resultOf(Array.from({ length: 300 }, (_, n) => trialOf(n))).trials.bound).toBeCloseTo(0.009936, 6)
})

test('the bound rests only on trials whose stops met a call, and no trial is run in place of the others', () => {
  const run = (met) =>
    drain([cellOf('a', { repeat: 4 })], (n) => trialOf(n, 'passed', n < met ? {} : { betweenCalls: true }))
  const [some, none] = [run(1), run(0)]
  expect([some.ran, none.ran]).toEqual(['a0 a1 a2 a3', 'a0 a1 a2 a3'])
  expect(some.results).toMatchObject([{ trials: { total: 4, betweenCalls: 3, bound: 0.95 }, notices: [] }])
  expect(boundText(some.results[0])).toBe('0 faults in 4 trials; a stop met a call in flight in 1 of them')
  expect(none.results).toMatchObject([{ ok: true, outcome: 'passed', trials: { betweenCalls: 4, bound: null } }])
  expect(boundText(none.results[0])).toContain('no stop met a call in flight, so there is no bound')
})

test('a metric past the listed values still counts them all', () => {
  const many = Array(MAX_METRIC_VALUES).fill(1)
  const { x } = resultOf([
    trialOf(0, 'passed', { metrics: { x: many } }),
    trialOf(1, 'passed', { metrics: { x: [9] } }),
  ]).metrics
  expect({ ...x, values: x.values.length }).toEqual({
    values: 1e5,
    count: 100_001,
    min: 1,
    max: 9,
    mean: 100_009 / 100_001,
    median: 1,
  })
})

/** Runs the queue one trial at a time, for as long as `turns` trials last. */
function drain(cells, resultFor, turns = 0, firstLooks = undefined) {
  const ran = []
  const results = []
  const queue = new TrialQueue(cells, {
    firstLooks,
    hasTime: () => ran.length < turns,
    onCellEnd: (result) => results.push(result),
  })
  for (let cell = queue.offer(); cell; cell = queue.offer()) {
    const trial = queue.start(cell)
    ran.push(`${cell.workload.name}${trial}`)
    queue.end(cell, resultFor(trial, cell.workload.name))
  }
  expect(queue.isDone).toBe(true)
  return { ran: ran.join(' '), results }
}

test('cells get their repeats in order, then take turns while there is time', () => {
  const cells = [
    cellOf('a', { repeat: 2, workload: { after: ['b'] } }),
    cellOf('b', { repeat: 2 }),
    cellOf('c', { skip: 'no' }),
  ]
  expect(drain(cells, (n) => trialOf(n), 8).ran).toBe('b0 b1 a0 a1 b2 a2 b3 a3')
})

test('first looks go before all other trials, and one that fails is repeated at once', () => {
  const cells = ['a', 'b', 'c'].map((name) => cellOf(name, { repeat: 3 }))
  const looks = cells.map(({ id }) => id).reverse()
  const { ran } = drain(cells, (n, name) => trialOf(n, name === 'b' ? 'crashed' : 'passed'), 0, looks)
  expect(ran).toBe('c0 b0 b1 a0 a1 a2 b2 c1 c2')
})

test('a trial that does not count is made up for', () => {
  const { ran, results } = drain([cellOf('a', { repeat: 2 })], (n) => trialOf(n, 'passed', { counts: n % 2 === 1 }))
  expect(ran).toBe('a0 a1 a2 a3')
  expect(results).toMatchObject([{ ok: true, trial: 1, trials: { total: 2 }, notices: [] }])
})

test('a cell in which no trial counts gives up, and is skipped with the reason', () => {
  const { results } = drain([cellOf('a', { repeat: 500 })], (n) => trialOf(n, 'passed', { counts: false }), 1000)
  expect(results).toMatchObject([{ outcome: 'skipped', trials: { bound: null } }])
  expect(results[0].message).toContain('None of 10 trials interrupted a call')
})

test('a cell that falls short of its repeats says so', () => {
  const { results } = drain([cellOf('a', { repeat: 5 })], (n) => trialOf(n, 'passed', { counts: n === 0 }))
  expect(results[0].notices).toEqual(['Only 1 of the 5 trials asked for ran and counted.'])
})

test.each(['skipped', 'harness-error'])('a cell is not repeated after %s', (outcome) => {
  expect(drain([cellOf('a', { repeat: 9 })], (n) => trialOf(n, outcome), 99).ran).toBe('a0')
})

test('named trials run first, and no number runs twice', () => {
  expect(drain([cellOf('a', { repeat: 4, firstTrials: [7, 1] })], (n) => trialOf(n)).ran).toBe('a7 a1 a0 a2')
})

const [passed, failed, skipped] = ['passed', 'failed', 'skipped'].map((outcome) => resultOf([trialOf(0, outcome)]))
const failedThenBroke = resultOf([trialOf(0, 'failed'), trialOf(1, 'harness-error')])

test.each([
  [0, [passed, skipped], {}],
  [1, [passed, failed], {}],
  [1, [failed], { complete: false }],
  [3, [], {}],
  [3, [skipped], {}],
  [4, [failedThenBroke], {}],
  [4, [failed], { broken: true }],
  [4, [passed], { complete: false }],
  [130, [passed], { signal: 'SIGINT' }],
  [143, [failedThenBroke], { signal: 'SIGTERM' }],
])('exit code %i: %#', (code, cells, ending) => {
  expect(exitCodeOf(cells, { signal: null, broken: false, complete: true, ...ending })).toBe(code)
})
