import { expect, test } from 'vitest'
import { abortMessageIn } from '../../../harness/verdict/abort-message.js'
import { ownLineOf } from '../../../harness/verdict/native-source.js'

const NO_UNWIND =
  "thread '<unnamed>' panicked at library/core/src/panicking.rs:218:5:\npanic in a function that cannot unwind\n"

test.for([
  ["thread 'a' panicked at src/a.rs:3:9:\nno input\nnote: run with", 'panic', 'no input', 'src/a.rs:3'],
  ["thread 'a' panicked at 'it's empty', src/a.rs:3:9\n", 'panic', "it's empty", 'src/a.rs:3'],
  [`panicked at a.rs:1:1:\ncaught\npanicked at b.rs:2:1:\nfatal\n${NO_UNWIND}`, 'panic', 'fatal', 'b.rs:2'],
  [
    'panicked at a.rs:1:1:\nassertion failed\n  left: 1\n right: 2\n',
    'panic',
    'assertion failed left: 1 right: 2',
    'a.rs:1',
  ],
  ["terminate called after throwing an instance of 'int'\n", 'exception', 'int', null],
  ['libc++abi: terminating due to uncaught exception of type E: why\n', 'exception', 'E: why', null],
  ["node: ../a.cc:7: int f(int): Assertion `n > 0' failed.\n", 'assertion', 'n > 0', '../a.cc:7'],
  ['Assertion failed: n > 0 (../a.c: f: 7)\n', 'assertion', 'n > 0', '../a.c:7'],
  ["node[12]: ../src/a.cc:7:void f(): Assertion `ok' failed.\n", 'runtime-check', 'ok', '../src/a.cc:7'],
  ['\n  #  node[12]: void f() at ../src/a.cc:7\n  #  Assertion failed: ok\n', 'runtime-check', 'ok', '../src/a.cc:7'],
  ['#\n# Fatal error in , line 0\n# Check failed: ok.\n', 'runtime-check', 'Check failed: ok.', null],
  ['FATAL ERROR: v8::ToLocalChecked Empty MaybeLocal\n', 'fatal-error', 'v8::ToLocalChecked Empty MaybeLocal', null],
])('%j is read', ([printed, kind, text, source]) => {
  expect(abortMessageIn(printed)).toEqual({ kind, text, source })
})

test('a long message is not cut inside a word, which may be a secret', () => {
  const words = 'word '.repeat(76)
  expect(abortMessageIn(`FATAL ERROR: ${words}postgres://app:Zq7vK2mWp9x@db/app\n`).text).toBe(`${words}…`)
})

test("a test's own failure is no such message", () => {
  expect(abortMessageIn('AssertionError [ERR_ASSERTION]: 1 == 2\n')).toBeNull()
})

const NAPI = '/home/a/.cargo/registry/src/index-6f17d22bba15001f/napi-2.16.0/src/env.rs'
const CORE = '/rustc/abc/library/core/src/ptr.rs'

test.for([
  [[CORE, 'src/lib.rs'], { source: 'lib.rs:2' }],
  [[CORE, NAPI, 'src/lib.rs'], { source: 'lib.rs:3', dependency: 'napi 2.16.0' }],
  [[NAPI], { source: 'env.rs:1', dependency: 'napi 2.16.0' }],
  [['/usr/include/c++/12/bits/stl_vector.h', 'x/napi-inl.h', '../a.cc'], { source: 'a.cc:3' }],
  [['x/napi-inl.h'], { source: 'napi-inl.h:1' }],
])('the line to show of %j', ([[file, ...outer], wanted]) => {
  expect(ownLineOf({ file, line: 1, callers: outer.map((path, index) => [path, index + 2]) })).toEqual(wanted)
})
