// One run of a project's tests, in a view of the project and with the orders of its trial.

import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { TMP_FOLDER } from '../../cell/protocol.js'
import {
  TESTS_NOTES_FILE,
  TESTS_SWEEP_FILE,
  TESTS_VARIABLE,
  type TestsOrders,
  type TestsSweep,
} from '../../cell/tests/protocol.js'
import type { Host } from '../../host/host.js'
import { orElse } from '../../host/or-else.js'
import { distFile } from '../../host/paths.js'
import type { Cell, CellCommand } from '../../model/cell.js'
import type { TrialResult } from '../../model/trial.js'
import type { Line } from '../../model/watcher-protocol.js'
import { Observations } from '../../verdict/observations.js'
import type { TestsNotes } from '../../verdict/tests-reach.js'
import { removeArea } from '../area.js'
import { type RanTest, testsIn } from '../command/tests.js'
import { preloadOf } from '../instruments/additions.js'
import { watcherRecords } from '../instruments/watcher.js'
import type { LaunchRequest } from '../launch.js'
import { runCommandInView } from '../view/command.js'
import { withRealPaths } from '../view/copies.js'
import type { Edit } from '../view/edits.js'
import { isWithin } from '../view/projects.js'

export interface TestsRequest extends Pick<LaunchRequest, 'cell' | 'env' | 'keep' | 'signal'> {
  host: Host
  trial: number
  /** Makes a folder for one more run, in the trial's working area. */
  newFolder(): string
}

export interface TestsRun extends TestsNotes {
  result: TrialResult
  seen: Observations
  visits: (Line & { type: 'sweep' })[]
}

export interface RunOrders extends Pick<TestsOrders, 'changes' | 'task' | 'contrast'> {
  leavesOut: RanTest[]
  /** A test file that is to run more than once. */
  repeats?: { file: string; copies: number } | undefined
  sweep?: TestsSweep
}

export async function runTests(
  attempt: TestsRequest,
  { leavesOut, repeats, sweep, ...rest }: RunOrders,
): Promise<TestsRun> {
  const { host, cell, trial, newFolder, ...options } = attempt
  const command = cell.command as CellCommand
  const folder = newFolder()
  mkdirSync(join(folder, TMP_FOLDER), { recursive: true })
  const orders: TestsOrders = { ...rest, folder, watches: watchedBy(cell, rest) }
  const additions = [
    preloadOf(distFile('cell/tests-preload.cjs')),
    { variable: TESTS_VARIABLE, value: JSON.stringify(orders) },
  ]
  const edits = [
    ...editsWithout(leavesOut, cell.workload.file),
    ...(repeats ? copiesOf(repeats, cell.workload.file) : []),
  ]
  let seen = new Observations()
  const result = await runCommandInView(
    host,
    {
      ...{ ...options, cell, command, folder, additions, ...(edits.length > 0 && { edits }) },
      onView: ({ placeIn }) => sweep && writeFileSync(join(folder, TESTS_SWEEP_FILE), placeIn(JSON.stringify(sweep))),
      onSeen: (all) => (seen = all),
    },
    trial,
  )
  const left = { seen, notes: notesIn(folder), tests: testsIn(folder), visits: watcherRecords(folder, 'sweep') }
  if (!attempt.keep) removeArea(folder)
  return { ...withRealPaths(left), threads: seen.threads, result }
}

/** A listing serves every package of a scan. */
const watchedBy = ({ command, target }: Cell, { task }: Pick<TestsOrders, 'task'>): TestsOrders['watches'] =>
  (task === 'list' ? command?.tests?.listsFor : undefined) ?? target ?? null

/** A line that a dying process left unfinished is skipped. */
function notesIn(folder: string): TestsNotes['notes'] {
  const file = join(folder, TESTS_NOTES_FILE)
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : []
  return lines.flatMap((line) => orElse([], () => JSON.parse(line)))
}

/** Vitest, Jest and AVA search for their files, and pass over a link that leads nowhere. The others load an empty file. */
function editsWithout(tests: RanTest[], project: string): Edit[] {
  return tests.flatMap(({ file, runner }): Edit[] => {
    const path = editablePath(file, project)
    if (path === null) return []
    const isSearchedFor = ['vitest', 'jest', 'ava'].includes(runner)
    return [isSearchedFor ? { path, link: `${path}.left-out`, dependents: [] } : { path, text: '' }]
  })
}

/** Each name begins and ends as the file's does, so the patterns that find the file find its copies. */
function copiesOf({ file, copies }: NonNullable<RunOrders['repeats']>, project: string): Edit[] {
  const path = editablePath(file, project)
  if (path === null) return []
  const text = readFileSync(path, 'utf8')
  return Array.from({ length: copies }, (_, index) => ({ path: `${path}.${index}.${basename(path)}`, text }))
}

function editablePath(file: string, project: string): string | null {
  const path = orElse(null, () => realpathSync(file))
  return path !== null && isWithin(path, realpathSync(project)) ? path : null
}
