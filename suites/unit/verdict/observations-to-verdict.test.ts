import { expect, test } from 'vitest'
import { cellFault } from '../../../harness/verdict/fault.js'
import { judge, observedFaults } from '../../../harness/verdict/verdict.js'
import {
  brief,
  called,
  cleanEnd,
  ended,
  exit,
  finished,
  inThreadCall,
  MAIN,
  matching,
  observe,
  returned,
  say,
  shape,
  started,
  thrown,
} from './observed.js'

const UNPROVEN = [/^harness-error.*not all of its calls/]
const healthy = [inThreadCall, called, ended(0), cleanEnd]
const noDescriptor = { type: 'harness-error', error: { message: 'Error: EMFILE' } }
const skipped = { type: 'skipped', reason: 'not here' }

test.for([
  ['everything is reported', 'threads', healthy, []],
  ['no worker', 'threads', [started, cleanEnd], UNPROVEN],
  ['a call is missing', 'threads', [inThreadCall, say('called', { handles: [] }), ended(0), cleanEnd], UNPROVEN],
  ["a worker's end is missing", 'threads', [inThreadCall, called, cleanEnd], UNPROVEN],
  ["the process's exit is missing", 'threads', [inThreadCall, called, ended(0), finished], UNPROVEN],
  ['stopped after a call', 'terminate', [inThreadCall, returned, say('interrupted'), ended(1), cleanEnd], []],
  ['stopped before any call returned', 'terminate', [inThreadCall, say('interrupted'), ended(1), cleanEnd], UNPROVEN],
  ['skipped', 'threads', [started, skipped, cleanEnd], []],
  [
    'every fault is kept',
    'threads',
    [inThreadCall, thrown('call', 'x'), exit(MAIN, 'SIGSEGV')],
    [/^failed/, /^crashed/],
  ],
  ['descriptors run out for many workers', 'threads', [inThreadCall, returned, noDescriptor], [/^harness-error/]],
  ['descriptors run out for the first worker', 'sequential', [started, noDescriptor], [/^harness-error/]],
  [
    'descriptors run out for the next worker',
    'sequential',
    [inThreadCall, called, ended(0), noDescriptor],
    [/^failed/],
  ],
])('faults: %s', ([, mode, steps, faults]) => {
  expect(brief(observedFaults(shape(mode), observe(steps)))).toEqual(matching(faults))
})

test.for([
  ['passed', true, 'passed', [], []],
  ['passed', false, 'crashed', [], []],
  ['crashed', true, 'crashed', ['crashed'], []],
  ['crashed', false, 'passed', ['wrong-result', 'crashed', 'failed'], []],
  ['harness-error', false, 'crashed', ['crashed', 'harness-error'], []],
  ['skipped', true, 'crashed', [], [skipped]],
  ['failed', false, 'passed', ['failed'], [skipped]],
])('%s, ok: %s, where %s is expected and the faults are %j', ([outcome, ok, expected, found, steps]) => {
  const cell = { ...shape('threads'), backend: { layer: null }, expected: { outcome: expected } }
  const faults = found.map((one) => cellFault(one, one))
  expect(judge(cell, 0, observe(healthy, steps), faults)).toMatchObject({ outcome, ok })
})
