import { expect, test } from 'vitest'
import { noticeText } from '../../../harness/model/notices.js'
import { judgeGrowth } from '../../../harness/verdict/growth.js'
import { PressureFacts } from '../../../harness/verdict/pressure-facts.js'

const MIB = 2 ** 20
const rising = (length, step, from = 50) => Array.from({ length }, (_, index) => from + index * step)
const flat = (length, level) => rising(length, 0, level)

/** Judges series of memory in MiB, by the moments at which they were measured. */
function judged(series, { sanitizer = null, threads = 7 } = {}) {
  const facts = new PressureFacts()
  const calls = { 'after-measured-worker': [0], 'after-collection': [0, 0] }
  for (const [moment, sizes] of Object.entries({ ...calls, ...series }))
    for (const size of sizes)
      facts.add({ type: 'usage', moment, usage: { bytes: size * MIB, threads, descriptors: 20 } })
  const growth = judgeGrowth({ iterations: 10, sanitizer }, facts)
  return { ...growth, notices: growth.notices.map(noticeText) }
}

test('steady growth is a leak, with its amount', () => {
  const { faults, metrics } = judged({ 'after-worker': rising(160, 1), 'after-empty-worker': flat(4, 209) })
  expect(faults).toMatchObject([{ outcome: 'leaked', message: expect.stringContaining('1 MiB of memory') }])
  expect(metrics['growthPerWorker.bytes']).toEqual([MIB])
})

test.for([
  ['a cache that fills', { 'after-worker': [...rising(18, 2), ...flat(11, 84)] }],
  ['one jump', { 'after-worker': [...flat(27, 50), 90, 90] }],
  ['what empty workers leave too', { 'after-worker': rising(29, 1), 'after-empty-worker': rising(4, 1) }],
])('%s is no leak', ([, series]) => {
  expect(judged(series)).toMatchObject({ faults: [], notices: [] })
})

test.for([
  { perWorker: 0, leaks: 0 },
  { perWorker: 1, leaks: 1 },
])('growth per call is a notice, and leaves the $perWorker MiB of each worker', ({ perWorker, leaks }) => {
  const { faults, figures } = judged({
    'after-worker': rising(29, 5 + perWorker),
    'after-empty-worker': flat(4, 200),
    'after-collection': rising(4, 5, 210),
    'after-measured-worker': [220 + perWorker],
  })
  expect(faults).toHaveLength(leaks)
  expect(figures).toContainEqual(expect.stringContaining('Each call adds 512 KiB of memory'))
})

test("one turn of calls cannot tell their growth from the worker's", () => {
  expect(judged({ 'after-worker': rising(29, 1), 'after-collection': [80] }).faults).toEqual([])
})

test.for([
  ['too few workers to measure', rising(3, 1), {}, 'Too few workers'],
  ['too few to blame', rising(8, 1), {}, 'whether the growth is a leak'],
  ['growth that a cache may still account for', rising(60, 1), {}, 'whether the growth is a leak'],
  ['a sanitizer', rising(29, 1), { sanitizer: 'address' }, 'memory was not measured'],
  ['no count of threads', flat(5, 50), { threads: null }, 'threads was not measured'],
])('with %s, it says what it could not do', ([, sizes, options, text]) => {
  expect(judged({ 'after-worker': sizes }, options)).toMatchObject({
    faults: [],
    notices: [expect.stringContaining(text)],
  })
})
