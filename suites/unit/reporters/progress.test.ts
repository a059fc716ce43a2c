import { afterEach, expect, test, vi } from 'vitest'
import { liveLines, showProgress } from '../../../harness/reporters/pretty/progress.js'
import { terminalOf } from '../../../harness/reporters/pretty/terminal.js'
import { Tracker } from '../../../harness/reporters/pretty/tracker.js'
import { HOSTILE, logCommands } from './support/render.js'
import { aborted, crashed, passed, runOf } from './support/results.js'

const IDS = ['a/serial/w', 'a/threads/w', 'a/fork/w', 'a/spawn/w']
const start = (changes = {}) => ({
  ...{ type: 'run-start', estimates: {}, jobs: 2, durationMs: null },
  cells: IDS.map((id) => ({ id, repeat: 2, skip: null })),
  ...changes,
})
const trialEnd = (cell, trial, durationMs) => ({ type: 'trial-end', cell, result: { trial, durationMs } })

function shown(events, stream) {
  const writes = []
  const listener = showProgress({ ...stream, write: (text) => writes.push(text) })
  for (const event of events) listener(event)
  return writes
}

afterEach(() => vi.unstubAllEnvs())

test('the time left is unknown at first, and then follows the trials seen', () => {
  const tracker = new Tracker(start(), 0)
  expect(tracker.msLeft(0)).toBeNull()
  tracker.see(trialEnd(IDS[0], 0, 1000), 1000)
  expect(tracker.msLeft(1000)).toBe(3500)
  expect(tracker.fraction(1000)).toBe(1 / 8)
})

test('the time left starts from the estimates of an earlier run', () => {
  const estimates = Object.fromEntries(IDS.map((id) => [id, 4000]))
  expect(new Tracker(start({ estimates }), 0).msLeft(0)).toBe(8000)
})

test('a run with a duration counts down to it', () => {
  const tracker = new Tracker(start({ durationMs: 60_000 }), 1000)
  expect([tracker.msLeft(16_000), tracker.fraction(16_000), tracker.msLeft(99_000)]).toEqual([45_000, 0.25, 0])
})

test('the bar shows what is done, what runs and the time left', () => {
  const tracker = new Tracker(start(), 0)
  tracker.see(trialEnd(IDS[0], 0, 1000), 1000)
  tracker.see(trialEnd(IDS[0], 1, 1000), 1000)
  tracker.see({ type: 'cell-end', result: crashed(IDS[0]) }, 1000)
  tracker.see({ type: 'trial-start', cell: IDS[1], trial: 0 }, 1000)
  tracker.see({ type: 'trial-start', cell: `\x1b${'x'.repeat(200)}`, trial: 0 }, 2000)
  expect(liveLines(tracker, 2500, terminalOf(null))).toEqual([
    '█████░░░░░░░░░░░░░░░  1/4 cells  ✗ 1 unexpected  about 3 s left',
    '   1.5 s  a/threads/w',
    `  500 ms  \\x1b${'x'.repeat(64)}…`,
  ])
})

test('on a terminal the bar is erased for a notice, and at the end', () => {
  vi.stubEnv('TERM', 'xterm')
  const events = [start(), { type: 'notice', message: 'Hello' }, { type: 'run-end', result: runOf([]) }]
  const [first, second, last] = shown(events, { isTTY: true, columns: 80, rows: 24 })
  const erase = '\x1b[1A\r\x1b[2K'
  expect([second, last]).toEqual([`${erase}Hello\n${first}`, erase])
})

test('the bar is gone as soon as the last cell has ended', () => {
  vi.stubEnv('TERM', 'xterm')
  const ends = IDS.map((id) => ({ type: 'cell-end', result: passed(id) }))
  expect(shown([start(), ...ends], { isTTY: true, columns: 80, rows: 24 }).at(-1)).toBe('\x1b[1A\r\x1b[2K')
})

test('a pipe gets a plain line for each cell', () => {
  const ends = [passed(IDS[0]), crashed(IDS[1]), aborted(IDS[2])].map((result) => ({ type: 'cell-end', result }))
  expect(shown([start(), ...ends], { isTTY: false })).toEqual([
    '[1/4] ✓ a/serial/w  passed 10/10  1.0 s\n',
    '[2/4] ✗ a/threads/w  crashed 3/10  1.0 s\n',
    '[3/4] ◆ a/fork/w  crashed 10/10 as expected  1.0 s\n',
  ])
})

test('a piped scan gets a line for each package, and three for how far it has come', () => {
  const ids = ['good+1.0.0', 'acme+bad'].flatMap((name) =>
    Array.from({ length: 6 }, (_, index) => `${name}/serial/w${index}`),
  )
  const cells = ids.map((id) => ({ id, backend: { name: id.split('/')[0] }, repeat: 1, skip: null, excuses: {} }))
  const ends = ids.map((id, index) => ({ type: 'cell-end', result: index === 7 ? crashed(id) : passed(id) }))
  expect(shown([start({ cells }), ...ends], { isTTY: false }).join('')).toBe(
    '25% done\n[1/2] good 1.0.0: done\n50% done\n75% done\n[2/2] @acme/bad: faults seen\n',
  )
})

test('names and notices stay text', () => {
  const events = [start(), { type: 'notice', message: HOSTILE }, { type: 'cell-end', result: passed(HOSTILE) }]
  const text = shown(events, { isTTY: false }).join('')
  expect(text).toContain('forged')
  expect(text).not.toMatch(/[^\P{Cc}\n]/u)
  expect(logCommands(text)).toEqual([])
})
