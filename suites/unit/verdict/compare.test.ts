import fc from 'fast-check'
import { expect, test } from 'vitest'
import { findMismatches } from '../../../harness/verdict/compare.js'

const findDifference = (...given) =>
  findMismatches(...given)
    .next()
    .value?.describe() ?? null

const cyclic = (value) => {
  const object = { value }
  return Object.assign(object, { self: object })
}

test.for([
  [1, 1 + 1e-10],
  [Number.NaN, Number.NaN],
  [0, -0],
  [Float32Array.of(1), Float32Array.of(1.000001)],
  [
    new Map([
      [1, 0.1 + 0.2],
      [{ a: 1 }, 2],
    ]),
    new Map([
      [{ a: 1 }, 2],
      [1, 0.3],
    ]),
  ],
  [cyclic(1), cyclic(1)],
  [new Error('a'), new Error('a')],
])('%o matches %o', ([a, b]) => {
  expect(findDifference(a, b, null)).toBeNull()
})

test.for([
  [1, 1 + 1e-8, /^value is 1, not 1.00000001$/],
  [1e12, 1e12 + 1, /^value is/],
  [Number.POSITIVE_INFINITY, 1e308, /Infinity/],
  [Number.NaN, 0, /NaN/],
  [1n, 1, /1n/],
  [null, undefined, /null/],
  [Float64Array.of(1), Float64Array.of(1.000001), /value\[0\]/],
  [Float64Array.of(1), Float32Array.of(1), /Float64Array/],
  [Buffer.from('ab'), Buffer.from('abc'), /length 2, not 3/],
  [{ a: [1, { b: 2 }] }, { a: [1, { b: 3 }] }, /value\.a\[1\]\.b is 2, not 3/],
  [{ a: undefined }, {}, /should not be there/],
  [new Map(), new Map([['k', 1]]), /lacks 'k'/],
  [new Set([1]), new Set([2]), /Set/],
  [new Date(1), new Date(2), /1970/],
  [Uint8Array.of(1).buffer, Uint8Array.of(2).buffer, /ArrayBuffer/],
  [cyclic(1), cyclic(2), /value\.value/],
])('%o differs from %o', ([a, b, words]) => {
  expect(findDifference(a, b, null)).toMatch(words)
})

test('a stated tolerance replaces the defaults', () => {
  expect(findDifference([1000, Float32Array.of(1)], [1001, Float32Array.of(1.001)], 0.01)).toBeNull()
  expect(findDifference(1, 1 + 1e-12, 0)).not.toBeNull()
})

test('any value matches its clone, and differs from itself in a box', () => {
  const values = fc.anything({ withBigInt: true, withMap: true, withSet: true, withTypedArray: true, withDate: true })
  const property = fc.property(values, (value) => {
    expect(findDifference(structuredClone(value), structuredClone(value), null)).toBeNull()
    expect(findDifference(structuredClone([value]), structuredClone(value), null)).not.toBeNull()
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})

test.for([
  ['under a key', (id, sum) => ({ [id]: sum })],
  ['in a set', (id, sum) => new Set([id, sum])],
  ['in a query', (id, sum) => `id=${id}&sum=${sum}`],
])('a wrong value shows beside an id %s', ([, shape]) => {
  const varying = [...findMismatches(shape('a', 1), shape('b', 1), null)].map(({ part }) => part)
  const differs = (sum) =>
    findDifference(shape('c', sum), shape('b', 1), null, (part) => varying.includes(part)) !== null
  expect([differs(1), differs(2)]).toEqual([false, true])
})
