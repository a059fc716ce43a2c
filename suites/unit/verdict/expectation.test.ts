import { expect, test } from 'vitest'
import { findMismatch } from '../../../harness/verdict/expectation.js'
import { cellFault } from '../../../harness/verdict/fault.js'

const abortIn = (worker) =>
  cellFault('crashed', 'boom', { signal: 'SIGABRT', phase: 'call', worker, workers: [worker] })
const mainAbort = cellFault('crashed', 'boom', { signal: 'SIGABRT', inMain: true, workers: [0] })
const wrong = cellFault('wrong-result', 'wrong', { inMain: true })
const crashed = { outcome: 'crashed' }
const both = { ...crashed, in: 'main', or: [{ ...crashed, in: 'all-workers', workers: [1] }] }

test.for([
  [true, { outcome: 'passed' }, []],
  [false, { outcome: 'passed' }, [wrong]],
  [false, crashed, []],
  [true, { ...crashed, sometimes: true }, []],
  [false, { ...crashed, sometimes: true }, [wrong]],
  [true, { outcome: ['passed', 'crashed'] }, []],
  [true, { outcome: ['crashed', 'wrong-result'] }, [abortIn(0), wrong]],
  [false, crashed, [abortIn(0), wrong]],
  [true, { ...crashed, signal: ['SIGSEGV', 'SIGABRT'] }, [abortIn(0)]],
  [false, { ...crashed, signal: 'SIGSEGV' }, [abortIn(0)]],
  [false, { ...crashed, exitCode: 0 }, [abortIn(0)]],
  [false, { ...crashed, phase: 'exit' }, [abortIn(0)]],
  [true, { ...crashed, stderr: 'WHY', stderrFlags: 'i' }, [abortIn(0)]],
  [false, { ...crashed, stderr: 'other' }, [abortIn(0)]],
  [false, { ...crashed, in: 'main' }, [abortIn(0)]],
  [true, { ...crashed, in: 'worker' }, [abortIn(0)]],
  [false, { ...crashed, in: 'all-workers' }, [abortIn(0)]],
  [true, { ...crashed, in: 'all-workers' }, [abortIn(0), abortIn(1)]],
  [false, { ...crashed, in: 'all-workers', workers: [1] }, [abortIn(0), abortIn(1)]],
  [true, both, [mainAbort]],
  [false, both, [abortIn(1)]],
  [false, { outcome: 'harness-error' }, [cellFault('harness-error', 'no disk')]],
])('as expected is %s for %j and %j', ([ok, expected, faults]) => {
  expect(findMismatch(expected, faults, 'says why', 2) === null).toBe(ok)
})
