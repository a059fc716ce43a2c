// The format in which a cell on Bun sends its values must keep what V8's keeps.
import { deserialize, serialize } from 'node:v8'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { toComparable } from '../../../harness/cell/comparable.js'
import { decodeFromJson, encodeAsJson } from '../../../harness/cell/json-value.js'

function expectSameAsV8(value) {
  const comparable = toComparable(value)
  expect(decodeFromJson(encodeAsJson(comparable))).toStrictEqual(deserialize(serialize(comparable)))
}

test('any plain data', () => {
  const kinds = ['BigInt', 'BoxedValues', 'Date', 'Map', 'Set', 'SparseArray', 'TypedArray', 'UnicodeString']
  const anything = fc.anything(Object.fromEntries(kinds.map((kind) => [`with${kind}`, true])))
  fc.assert(fc.property(anything, expectSameAsV8), { seed: 1, numRuns: 300 })
})

test('cycles, shared parts, views and errors', () => {
  const bytes = Buffer.from('abc')
  const value = { bytes, again: bytes, view: new DataView(new ArrayBuffer(4), 1), error: new TypeError('x'), re: /a/g }
  expectSameAsV8(Object.assign(value, { list: [value, -0, ['again', 0], new Map([[[1], [2, value]]])] }))
})

test.for([() => {}, Symbol('s'), Promise.resolve(), new WeakMap()])('what cannot be cloned is refused', (value) => {
  expect(() => encodeAsJson({ value })).toThrow(/could not be cloned/)
})
