import { expect, test } from 'vitest'
import { parseBytes, parseDuration, parseInteger } from '../../../harness/plan/config/units.js'

test.each([
  ['500ms', 500],
  ['1.5s', 1500],
  [' 60 S ', 60_000],
  ['10m', 600_000],
  ['10M', 600_000],
  ['1h 30m', 5_400_000],
  ['2 minutes', 120_000],
  [250, 250],
])('the duration %j is %d ms', (text, ms) => {
  expect(parseDuration(text, '--timeout')).toBe(ms)
})

// Read leniently, most of these would give some number, and the wrong one.
test.each(['60', '1,5s', '-5s', '0s', 'abc5s', '5 parsecs', '1m30', '25d', '', 0, Number.NaN, Infinity])(
  'the duration %j is refused',
  (text) => {
    expect(() => parseDuration(text, '--timeout')).toThrow(/for --timeout\. Give a duration with a unit/)
  },
)

test.each([
  ['2G', 2 * 2 ** 30],
  ['512 mb', 512 * 2 ** 20],
  ['1.5GiB', 1.5 * 2 ** 30],
  ['.5k', 512],
  [4096, 4096],
])('the size %j is %d bytes', (text, count) => {
  expect(parseBytes(text, '--max-memory')).toBe(count)
})

test.each(['512', '2X', '1,5G', '-1G', '0G', 'G', 1.5, 0])('the size %j is refused', (text) => {
  expect(() => parseBytes(text, '--max-memory')).toThrow(/for --max-memory\. Give a size with a unit/)
})

test.each(['4x', '0x4', '1e1', '2.5', '', '0', '11', -1])('the count %j is refused', (text) => {
  expect(() => parseInteger(text, '--workers', 1, 10)).toThrow(/for --workers\. Give a whole number from 1 to 10/)
})
