import { expect, test } from 'vitest'
import { goneFaults } from '../../../harness/packages/check/gone.js'

const finding = { signature: 'crash a!f', symptoms: [], fails: true, outcome: 'crashed', cells: ['c'], cause: null }
const planned = (argv = ['mocha']) => [{ id: 'c', workload: { name: 'tests' }, command: { argv } }]
const before = (failed) => ({
  findings: [{ ...finding, counts: { c: failed } }],
  cells: [{ id: 'c', trials: { total: 10 } }],
  planned: planned(),
})
const now = (cell, changes = {}) => ({
  findings: [],
  cells: [{ id: 'c', outcome: 'passed', trials: { total: 10 }, ...cell }],
  planned: planned(),
  ...changes,
})
const sweep = (cut) => ({ sweep: { sites: { stopped: 58, cut } } })

test.for([
  ['a frequent fault', 9, now({}), { isSure: true, trials: 10 }],
  ['a rare fault', 1, now({}), { isSure: false, trials: 10 }],
  ['a whole sweep', 1, now(sweep(0)), { isSure: true, stops: 58 }],
  ['a sweep that was cut short', 1, now(sweep(3)), { isSure: false, stops: 58 }],
])('%s that passes now', ([, failed, result, gone]) => {
  expect(goneFaults(before(failed), result)).toMatchObject([gone])
})

test.for([
  ['its cell was skipped', now({ outcome: 'skipped' })],
  ['its cell fails in another way', now({ outcome: 'deadlocked' })],
  ['its cell was not run', now({ id: 'other' })],
  ['it shows in another cell', now({}, { findings: [{ ...finding, cells: ['other'] }] })],
  ['other tests ran', now({}, { planned: planned(['mocha', 'one.js']) })],
])('a fault is not called gone if %s', ([, result]) => {
  expect(goneFaults(before(9), result)).toEqual([])
})

test('a fault is not called gone if the tests no longer reach a function', () => {
  const then = { ...before(9), cells: [{ id: 'c', trials: { total: 10 }, tests: { reached: ['f', 'g'] } }] }
  const reaching = (...reached) => goneFaults(then, now({ tests: { reached } })).length
  expect([reaching('g'), reaching('f', 'g', 'h')]).toEqual([0, 1])
})
