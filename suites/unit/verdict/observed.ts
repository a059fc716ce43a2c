// Builds observations from the messages that a cell would send, for the verdict's tables.
import { expect } from 'vitest'
import { endingOf } from '../../../harness/model/ending.js'
import { Observations } from '../../../harness/verdict/observations.js'

export const MiB = 2 ** 20
export const MAIN = 100
const LIMITS = { timeoutMs: 5000, idleTimeoutMs: 1000, maxMemoryBytes: null, coreDumps: false }

export const shape = (mode, limits = {}) => ({
  mode,
  plan: null,
  workers: 1,
  iterations: 1,
  limits: { ...LIMITS, ...limits },
})

/** A step is a message, or a function that adds what the supervisor sees from outside. */
export function observe(...steps) {
  const seen = new Observations()
  seen.traced = true
  seen.noteStart(MAIN)
  for (const step of steps.flat(Number.POSITIVE_INFINITY)) {
    if (typeof step === 'function') step(seen)
    else seen.add({ who: null, at: 1, ...step })
  }
  return seen
}

export const hello = (who, pid, tid = pid) => ({ type: 'hello', who, pid, tid, threadId: 0, binaries: [] })
export const say = (type, more = {}) => ({ type, who: 0, ...more })
export const set = (facts) => (seen) => Object.assign(seen, facts)
export const exit =
  (pid, how, peakBytes = 0) =>
  (seen) =>
    seen.exits.set(pid, {
      pid,
      peakBytes,
      at: 2,
      ...(typeof how === 'number' ? endingOf(how, null) : endingOf(null, how)),
    })
export const thrown = (source, message, code = null, who = 0) => ({
  type: 'error',
  who,
  source,
  error: { message, code, stack: null },
})
export const ended = (exitCode, error = null) => say('ended', { exitCode, signal: null, error })

/** Frames are `library!function`, innermost first. */
export const crash =
  (pid, tid, frames = [], more = {}) =>
  (seen) =>
    seen.crashes.push({
      pid,
      tid,
      name: 'node',
      signal: 0,
      address: null,
      stackOverflow: false,
      frames: frames.map(frame),
      ...more,
    })

export function frame(text) {
  const [library, name] = text.split('!')
  return { address: '0x1', code: true, library: `/lib/${library}`, ...(name && { function: [name, 0] }) }
}

export const THREAD = 101
export const CHILD = 200
export const started = hello(null, MAIN)
export const threadLoading = [started, hello(0, MAIN, THREAD), say('loading')]
export const childLoading = [started, hello(0, CHILD), say('loading')]
export const calling = [say('loaded', { compare: null, tolerance: null, hasLayer: false }), say('calling')]
export const returned = say('returned', { worker: 0, iteration: 0, value: null })
export const called = [returned, say('called', { handles: [] }), say('released')]
export const finished = { type: 'finished' }
export const cleanEnd = [finished, exit(MAIN, 0)]
export const inThreadCall = [threadLoading, calling]
export const inChildCall = [childLoading, calling]

/** Each fault as `outcome phase worker: message`. */
export const brief = (faults) =>
  faults.map(({ outcome, phase, worker, message }) => `${outcome} ${phase} ${worker}: ${message}`)
export const matching = (patterns) => patterns.map((pattern) => expect.stringMatching(pattern))
