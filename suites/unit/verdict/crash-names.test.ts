// A host says whether an ending was a crash, and names it. The verdict needs no signal.
import { expect, test } from 'vitest'
import { endingOf } from '../../../harness/model/ending.js'
import { observedFaults } from '../../../harness/verdict/verdict.js'
import { brief, inThreadCall, MAIN, observe, shape } from './observed.js'

test.for([
  [null, 'SIGSEGV', 'SIGSEGV', 'SIGSEGV'],
  [null, 6, 'SIGABRT', 'SIGABRT'],
  [null, 'SIGKILL', 'SIGKILL', null],
  [139, null, null, null],
])('exit code %s with signal %s is the signal %s and the crash %s', ([exitCode, given, signal, crash]) => {
  expect(endingOf(exitCode, given)).toEqual({ exitCode, signal, crash })
})

test.for([
  ['ACCESS_VIOLATION', /^crashed call 0: ACCESS_VIOLATION in a call by worker 0$/],
  [null, /^exited call 0: The process exited with code 3221225477/],
])('an exit code that the host calls the crash %s', ([crash, expected]) => {
  const exit = { pid: MAIN, peakBytes: 0, at: 2, exitCode: 0xc0000005, signal: null, crash }
  const seen = observe(inThreadCall, ({ exits }) => exits.set(MAIN, exit))
  expect(brief(observedFaults(shape('threads'), seen))).toEqual([expect.stringMatching(expected)])
})
