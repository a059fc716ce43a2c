// Runs a project's tests once as they are, to see which of them call an addon, and which process runs those.
import type { Cell } from '../../model/cell.js'
import type { TestsReach } from '../../model/trial.js'
import { callsIn, isTargets, type RunnerProcess, reachOf, runnersIn } from '../../verdict/tests-reach.js'
import type { RanTest } from '../command/tests.js'
import { runTests, type TestsRequest, type TestsRun } from './run.js'

/** For a suite of which nothing is known yet. */
const FIRST_TIMEOUT_MS = 10 * 60_000

export interface Survey {
  first: TestsRun
  /** The first, and the one with fewer files if there was one. */
  runs: TestsRun[]
  reach: TestsReach
  runners: RunnerProcess[]
  /** The test files that called the addon. */
  files: string[]
  /** Those that later runs do without. */
  leavesOut: RanTest[]
  /** How long the rest took. */
  durationMs: number
}

/** Gives what was made for the same key before, or else makes it. */
export type Memo = <T>(key: string, make: () => Promise<T>) => Promise<T>

export function surveyOf(attempt: TestsRequest, memo: Memo): Promise<Survey> {
  const { command, workload, runtime, backend, target, limits, chosenForUser } = attempt.cell
  const cell: Cell = {
    ...attempt.cell,
    ...{ mode: 'serial', sanitizer: null, instruments: [], expected: { outcome: 'passed' } },
    limits: chosenForUser?.timeout ? { ...limits, timeoutMs: FIRST_TIMEOUT_MS } : limits,
  }
  const list = (leavesOut: RanTest[]) => runTests({ ...attempt, cell }, { task: 'list', changes: [], leavesOut })
  const key = [command?.argv, workload.file, runtime.path, backend.env, command?.tests?.listsFor ?? target]
  return memo(JSON.stringify([key, target]), async () => {
    const first = await memo(JSON.stringify(key), () => list([]))
    const reachIn = (run: TestsRun) => reachOf(run, target, workload.file, run.result.outcome === 'passed')
    const reach = reachIn(first)
    const files = [...new Set(callsIn(first, target).flatMap(({ file }) => file ?? []))].sort()
    const whole = { first, runs: [first], reach, files, runners: runnersIn(first, target), leavesOut: [] }
    const leavesOut = first.tests.filter(({ file }) => !files.includes(file))
    // A call in a `describe` or in a test's child process has no file, so any file may have made it.
    const hasStrayCalls = first.notes.some(
      (note) =>
        note.type === 'call' && !note.isSetUp && isTargets(target, note.binary) && !files.includes(note.file ?? ''),
    )
    if (files.length === 0 || leavesOut.length === 0 || hasStrayCalls)
      return { ...whole, durationMs: first.result.durationMs }
    // One of the other files may set something up, and a threshold of coverage counts them all.
    const fewer = await list(leavesOut)
    const isAlike =
      fewer.result.outcome === first.result.outcome && reachIn(fewer).reached.join() === reach.reached.join()
    const runs = [first, fewer]
    return isAlike
      ? { ...whole, runs, leavesOut, durationMs: fewer.result.durationMs }
      : { ...whole, runs, durationMs: first.result.durationMs }
  })
}
