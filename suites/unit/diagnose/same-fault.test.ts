import { expect, test } from 'vitest'
import { showsSameFault } from '../../../harness/diagnose/reproduce/same-fault.js'

const MISUSE = { outcome: 'failed', misuse: { rule: 'after-delete' }, report: {} }
const DAMAGE = { outcome: 'crashed', report: { sanitizer: 'heap', kind: 'overflow' } }
const RACE = { outcome: 'failed', report: { sanitizer: 'thread', kind: 'data race' } }

test.for([
  [MISUSE, 'no line end{"pid":1,"type":"misuse","rule":"after-delete"}\n', true],
  [MISUSE, '{"pid":1,"type":"misuse","rule":"wrong-thread"}\n', false],
  [MISUSE, 'Node-API misuse (after-delete)\n', false],
  [DAMAGE, '{"pid":1,"type":"damage","kind":"overflow"}\n', true],
  [DAMAGE, '{"pid":1,"type":"damage","kind":"underflow"}\n{"kind":"overflow"}\n', false],
  [RACE, 'WARNING: ThreadSanitizer: data race (pid=1)\n', true],
  [RACE, 'WARNING: ThreadSanitizer: heap-use-after-free (pid=1)\n', false],
  [{ outcome: 'wrong-result' }, '\n{"fault":"wrong-result","error":"Got 1"}\n', true],
  [{ outcome: 'wrong-result' }, '\n{"fault":"failed","error":"Got 1"}\n', false],
])('a script is held to %j by the records in %j', ([fault, stderr, isSame]) => {
  const run = { exitCode: 1, signal: null, timedOut: false, stacks: [], stdout: '', stderr }
  expect(showsSameFault({ facts: { fault } }, [], run)).toBe(isSame)
})
