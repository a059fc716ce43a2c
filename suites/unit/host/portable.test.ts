// The parts for Windows and macOS that can be tested on any system.
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { binaryPath } from '../../../harness/cell/platform.js'
import { followPointer } from '../../../harness/host/pointer.js'
import { birthOf, commandOf, parents } from '../../../harness/host/posix/ps.js'
import { endingOf, givenChosenCode } from '../../../harness/model/ending.js'
import { windowsWord } from '../../../harness/reporters/text/shell.js'
import { isAllowed } from '../../../harness/verdict/expectation.js'
import { cellFault } from '../../../harness/verdict/fault.js'
import { project } from '../../support/cli.js'

test.for([
  ['win32', 0xc0000005, null, 'ACCESS_VIOLATION'],
  ['win32', 0xc00000fd, null, 'STACK_OVERFLOW'],
  ['win32', 0xc0000409, 0, 'ABORT'],
  ['win32', 134, null, 'ABORT'],
  ['win32', 134, 134, null],
  ['win32', 3, 0, 'ABORT'],
  ['win32', 3, 3, null],
  ['win32', 1, null, null],
  ['linux', 134, null, null],
])('on %s, exit code %d after JavaScript chose %s is the crash %s', ([platform, code, chosen, crash]) => {
  expect(givenChosenCode(endingOf(code, null, platform), chosen, platform).crash).toBe(crash)
})

test.for([
  ['SIGSEGV', 'ACCESS_VIOLATION', true],
  ['SIGSEGV', 'STACK_OVERFLOW', true],
  ['SIGABRT', 'ABORT', true],
  ['SIGABRT', 'ACCESS_VIOLATION', false],
  ['STACK_OVERFLOW', 'ACCESS_VIOLATION', false],
])('an expectation of %s allows %s: %s', ([signal, name, allowed]) => {
  expect(isAllowed({ outcome: 'crashed', signal }, cellFault('crashed', '', { signal: name }), '')).toBe(allowed)
})

test.for([
  ['C:\\app\\a.cjs', 'C:\\app\\a.cjs'],
  ['C:\\my app', '"C:\\my app"'],
  ['@scope/name', '"@scope/name"'],
  ['a,b & "c" $(d)', '"a,b & ""c"" `$(d)"'],
  ['a\nb', '"a$([char]10)b"'],
])('%j is typed on Windows as %s', ([word, typed]) => {
  expect(windowsWord(word)).toBe(typed)
})

test("a binary's long path is given in the usual form", () => {
  const given = ['\\\\?\\C:\\a.node', '\\\\?\\UNC\\server\\a.node', '/a.node']
  expect(given.map(binaryPath)).toEqual(['C:\\a.node', '\\\\server\\a.node', '/a.node'])
})

test('a pointer file leads only to a folder beside it, and any other file is itself', () => {
  const folder = project({ latest: 'isomatrix folder: ../run\n', report: '{}' })
  expect(['latest', 'report'].map((name) => followPointer(join(folder, name)))).toEqual(
    ['run', 'report'].map((name) => join(folder, name)),
  )
})

test('ps tells of a process and its descendants until they end', async () => {
  const shell = execa('sh', ['-c', 'sleep 300 & echo $!; wait'], { reject: false })
  onTestFinished(() => shell.kill())
  const sleeper = Number(await new Promise((resolve) => shell.stdout.once('data', resolve)))
  expect(parents().filter(([, parent]) => parent === shell.pid)).toEqual([[sleeper, shell.pid]])
  expect(commandOf(shell.pid)).toBe('sh')
  expect(birthOf(sleeper)).toMatch(/\d\d:\d\d:\d\d/)
  process.kill(sleeper)
  await shell
  expect(birthOf(sleeper)).toBeNull()
})
