import type { TestRunner } from '../../model/trial.js'
import { threadsIn } from '../../verdict/command-threads.js'
import { readNotes } from './notes.js'

export interface RanTest {
  runner: TestRunner
  file: string
}

/** Each test file that a command began to run. `folder` is its trial's. */
export function testsIn(folder: string): RanTest[] {
  const notes = readNotes(folder)
  const tests = [...notes.filter((note) => note.type === 'test'), ...threadsIn(notes).flatMap(({ test }) => test ?? [])]
  return [...new Map(tests.flatMap(({ runner, file }) => (file ? [[file, { runner, file }] as const] : []))).values()]
}
