import { expect, test } from 'vitest'
import { RunningClock } from '../../../harness/trial/supervisor/clock.js'
import { stopFaults } from '../../../harness/verdict/stops.js'
import {
  brief,
  CHILD,
  called,
  ended,
  exit,
  finished,
  frame,
  inThreadCall,
  MAIN,
  MiB,
  matching,
  observe,
  returned,
  say,
  set,
  shape,
  started,
  THREAD,
  threadLoading,
} from './observed.js'

const stop = (reason, more = {}) => set({ stop: { reason, ...more } })
const waiting = (kind, tid = THREAD) => set({ waits: [{ pid: MAIN, tid, kind, description: kind }] })
const inAddon = set({ stacks: [{ tid: THREAD, frames: [frame('a.node!run')] }] })
const outOfMemoryAt = (used) =>
  set({
    stacks: [
      {
        tid: THREAD,
        frames: [frame('node!v8::internal::V8::FatalProcessOutOfMemory')],
        resources: { data: { used, limit: 500 * MiB } },
      },
    ],
  })
const holdingTimer = [returned, say('called', { handles: ['Timeout'] }), say('released')]

test.for([
  ['no stop', [inThreadCall], []],
  ['the main process has gone', [inThreadCall, stop('orphaned')], []],
  [
    'a timeout in a call',
    [inThreadCall, waiting('running'), stop('timeout')],
    [/^timed-out call 0: .*5 s.*it was running$/],
  ],
  ['a timeout while loading', [threadLoading, stop('timeout')], [/^timed-out load 0/]],
  ['a timeout before any worker', [started, stop('timeout')], [/^timed-out load null: .*before any call/]],
  ['a timeout while being stopped', [inThreadCall, say('interrupted'), stop('timeout')], [/^timed-out teardown 0/]],
  ['a silent call', [inThreadCall, stop('idle', { who: 0 })], [/^timed-out call 0: .*1 s, the idle timeout/]],
  ['a lock', [inThreadCall, waiting('lock'), stop('deadlock')], [/^deadlocked call 0: .*no thread is left/]],
  [
    'Node hangs at the data limit',
    [inThreadCall, waiting('lock'), outOfMemoryAt(499 * MiB), stop('deadlock')],
    [/^harness-error.*ulimit -d/],
  ],
  [
    'Node hangs far from it',
    [inThreadCall, waiting('lock'), outOfMemoryAt(99 * MiB), stop('deadlock')],
    [/^deadlocked/],
  ],
  ['a promise', [inThreadCall, waiting('events'), stop('deadlock')], [/^deadlocked call 0: .*promise/]],
  [
    "an addon's own loop",
    [inThreadCall, waiting('events'), inAddon, stop('deadlock')],
    [/^deadlocked call 0: .*run by an addon/],
  ],
  [
    'a child hangs before its first line',
    [started, say('process', { pid: CHILD }), stop('deadlock')],
    [/^harness-error/],
  ],
  [
    'an open timer',
    [inThreadCall, holdingTimer, waiting('events'), stop('lingered')],
    [/^lingered teardown 0: .*by: Timeout/],
  ],
  [
    'an unlisted handle',
    [inThreadCall, called, waiting('events'), stop('deadlock')],
    [/^lingered teardown 0: .*does not list/],
  ],
  ['a lock in teardown', [inThreadCall, called, waiting('lock'), stop('deadlock')], [/^deadlocked teardown 0/]],
  [
    'a lock at exit',
    [inThreadCall, called, ended(0), finished, waiting('lock', MAIN), stop('deadlock')],
    [/^deadlocked exit null/],
  ],
  [
    'processes left',
    [started, stop('leaked', { commands: ['sleep 9', 'sleep 9'] })],
    [/^leaked exit null: .*2 processes behind: sleep 9\./],
  ],
  ['a damaged channel', [started, stop('damaged', { message: 'junk' })], [/^failed call null: junk$/]],
  [
    'sampled memory',
    [inThreadCall, stop('memory', { bytes: 150 * MiB })],
    [/^out-of-memory call 0: .*150 MiB.*100 MiB/],
  ],
  ['a peak between samples', [started, exit(MAIN, 0, 100 * MiB + 1)], [/^out-of-memory/]],
  ['a peak at the limit', [started, exit(MAIN, 0, 100 * MiB)], []],
  ['a peak and a timeout', [inThreadCall, exit(300, 0, 200 * MiB), stop('timeout')], [/^out-of-memory/, /^timed-out/]],
])('%s', ([, steps, faults]) => {
  expect(brief(stopFaults(shape('threads', { maxMemoryBytes: 100 * MiB }), observe(steps)))).toEqual(matching(faults))
})

test.for([
  ['ticks that are a little late all count', [100, 450, 900], 0, 900],
  ['a suspension counts as one tick', [100, 60_000, 60_100], 0, 300],
  ['a runner that is always late still gets there', [1000, 2000, 3000], 0, 300],
  ['from a moment within a suspension', [100, 60_000, 60_100], 30_000, 100],
  ['from a moment after it', [60_000, 60_100, 60_200], 60_050, 150],
])('running time: %s', ([, ticks, moment, elapsed]) => {
  const clock = new RunningClock(0)
  for (const now of ticks) clock.tick(now, 100)
  expect(clock.since(moment)).toBe(elapsed)
})
