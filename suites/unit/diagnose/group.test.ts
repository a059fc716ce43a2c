import { expect, test } from 'vitest'
import { bugsIn } from '../../../harness/diagnose/group.js'

const crashIn = (pressure) => ({
  cell: { backend: { name: 'default' }, workload: { name: 'w' }, repeat: 1 },
  trials: [0],
  facts: { fault: { outcome: 'crashed', signature: 'crash kite' }, stack: null, loaded: ['kite'], setup: { pressure } },
})
const MISUSE = { fault: { signature: 'misuse kite', misuse: { made: {} } } }

test.for([
  ['only threads in a tight loop meet', ['tight-loop'], null, 'crash kite'],
  ['one thread in a tight loop meets too', ['tight-loop'], {}, 'misuse kite'],
  ['another mode meets too', ['tight-loop', null], null, 'misuse kite'],
])('a crash that %s, with a misuse behind it', async ([, pressures, alone, signature]) => {
  const experiment = async (_, change) => (change === 'rules' ? { faults: [MISUSE] } : { fault: alone })
  expect(await bugsIn(pressures.map(crashIn), experiment)).toMatchObject([{ signature }])
})
