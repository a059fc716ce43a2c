import { relative } from 'node:path'
import type { Fault, TestRunner, TrialResult } from '../../model/trial.js'
import { threadsIn } from '../../verdict/command-threads.js'
import { type InstrumentEvidence, instrumentStacks } from '../../verdict/evidence.js'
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

type Placed = Pick<TrialResult, 'scene' | 'testFile'> & { faults: Fault[] }

/**
 * A process runs on after an instrument's report, perhaps through other test files. So the report's own JavaScript says
 * which file it was, and without that none is named unless the process ran only one.
 */
export function inTheirTestFiles(placed: Placed, evidence: InstrumentEvidence[], folder: string, cwd: string): Placed {
  if (!placed.faults.some(({ report }) => report)) return placed
  const tests = readNotes(folder).filter((note) => note.type === 'test')
  const faults = placed.faults.map((fault) => {
    if (!fault.report) return fault
    const files = [...new Set(tests.flatMap(({ pid, file }) => (pid === fault.pid && file ? file : [])))]
    const stacks = instrumentStacks(evidence).filter(({ report }) => report?.number === fault.report?.number)
    const frames = stacks.flatMap(({ jsFrames }) => jsFrames)
    const [named] = frames.flatMap((frame) => files.filter((file) => frame.includes(`${file}:`)))
    if (named) return { ...fault, testFile: relative(cwd, named) }
    return files.length > 1 && fault.outcome !== 'crashed' ? { ...fault, testFile: null } : fault
  })
  return { ...placed, faults, testFile: faults[0]?.testFile }
}
