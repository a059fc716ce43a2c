import { join } from 'node:path'
import { expect, test } from 'vitest'
import { marksAgree, marksOf } from '../../../harness/record/marks.js'
import { project } from '../../support/cli.js'

/** `^` stands before the column of the frame. */
function marks({ line = '^f()', signal = 'SIGSEGV', text, signature = 'crash kite in a call @1a2b+0x10' }) {
  const file = join(project({ 'a.js': `\n${line.replace('^', '')}` }), 'a.js')
  const stack = { nativeFrames: [], jsFrames: [`fly (${file}:2:${line.indexOf('^') + 1})`], message: text && { text } }
  return marksOf({ fault: { signature, signal }, stack, addon: { isActive: true }, example: { stderr: '' } })
}

test.for([
  ['return kite.^parse(text)', 'parse'],
  ['^kite.binding.parse(text)', 'parse'],
  ['const one = ^new kite.Parser()', 'Parser'],
  ['kite.parse.^apply(kite, words)', undefined],
  ['^kite.parse.call(kite)', undefined],
  ['kite[name]^(text)', undefined],
  ['kite.pa^rse(text)', undefined],
])('the call in %s is named %s', ([line, name]) => {
  expect(marks({ line }).calledAs).toBe(name)
})

test('an ending does not depend on the input, and tells kinds of fault apart', () => {
  const abort = (text) => marks({ signal: 'SIGABRT', text }).endedBy
  expect(abort('no key "a" at 3: x')).toBe(abort('no key "bc" at 41: y'))
  expect(marks({ signal: 'SIGBUS' })).toEqual(marks({ signal: 'SIGSEGV' }))
  const endings = [
    abort('no key'),
    abort('index out of bounds'),
    marks({}).endedBy,
    marks({ signal: 'SIGFPE' }).endedBy,
  ]
  expect(new Set(endings.filter(Boolean)).size).toBe(4)
})

test('a binary with symbols needs no marks', () => {
  expect(marks({ signature: 'crash kite!parse' })).toEqual({})
})

test('marks disagree only if none that was seen is the recorded one', () => {
  const recorded = { calledAs: 'parse', endedBy: 'bad-address' }
  expect(marksAgree(recorded, [{ calledAs: 'print' }, {}])).toBe(false)
  expect(marksAgree(recorded, [{ calledAs: 'parse', endedBy: 'arithmetic' }])).toBe(false)
  expect(marksAgree(recorded, [{ calledAs: 'print' }, { calledAs: 'parse' }])).toBe(true)
  expect(marksAgree(recorded, [{}])).toBe(true)
  expect(marksAgree({}, [recorded])).toBe(true)
})
