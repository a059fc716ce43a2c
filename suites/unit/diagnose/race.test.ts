import { expect, test } from 'vitest'
import { withRacesJoined } from '../../../harness/diagnose/race.js'

function crashAt(signature, { binary = 'kite', workload = 'w', pressure = 'tight-loop', misuse = null, ...rest } = {}) {
  const fault = { outcome: 'crashed', signal: 'SIGSEGV', phase: 'call', signature, ...rest }
  const facts = { fault, example: { stderr: '' }, setup: { pressure }, addon: binary && { binary }, loaded: ['kite'] }
  return { signature, misuse, occurrences: [{ cell: { workload: { name: workload } }, facts }] }
}
const CLEAN = { fault: null }

test.for([
  ['are one race in a tight loop', {}, CLEAN, 1],
  ['are one race if one strikes outside the only addon', { binary: null }, CLEAN, 1],
  ['stay apart if one is a kill', { binary: null, signal: 'SIGKILL' }, CLEAN, 2],
  ['stay apart if one thread crashes too', {}, { fault: {} }, 2],
  ['stay apart if one thread was not tried', {}, undefined, 2],
  ['stay apart in two binaries', { binary: 'wren' }, CLEAN, 2],
  ['stay apart in two workloads', { workload: 'other' }, CLEAN, 2],
  ['stay apart if one needs no tight loop', { pressure: null }, CLEAN, 2],
  ['stay apart if one comes after the calls', { phase: 'teardown' }, CLEAN, 2],
  ['stay apart if a misuse lies behind one', { misuse: {} }, CLEAN, 2],
])('crashes in two places %s', async ([, second, alone, count]) => {
  const bugs = await withRacesJoined([crashAt('here'), crashAt('there', second)], async () => alone)
  expect(bugs).toHaveLength(count)
  expect(bugs.flatMap(({ occurrences }) => occurrences.map(({ facts }) => facts.fault.signature))).toEqual([
    'here',
    'there',
  ])
})
