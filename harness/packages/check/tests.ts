// How `check` and `scan` plan the cells of a project's own tests, and what they conclude from them.

import { findCommand, whyNoProgram, withLocalPrograms } from '../../host/programs.js'
import type { Cell, CellWorkload } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'
import { MODES } from '../../model/modes.js'
import { hasNotice } from '../../model/notices.js'
import type { TargetCode } from '../../model/probe.js'
import type { CellResult } from '../../model/result.js'
import type { SweepBudgets } from '../../model/sweep.js'
import { TESTS, TESTS_MODES } from '../../model/tests.js'
import type { TestsReach } from '../../model/trial.js'

/** Each stop takes a run of one test file, up to its site. A fault in loading fails a check only with `--strict`. */
const BUDGETS: SweepBudgets = {
  'call-in-flight': { terminations: 120, exits: 1, fatal: 2 },
  'stopped-while-loading': { terminations: 8, exits: 0, fatal: 1 },
}

export const ONLY_INSTALLED = "Tests under their own runner load the project's installed copy of a package."
export const OTHER_VERSIONS = 'To try other versions on them, use: isomatrix exec --stress --try-fixes -- <command>'

/** The workload that stands for a command, with the settings of `plain`. */
export function testsWorkload(plain: CellWorkload, argv: string[], folder: string): CellWorkload {
  const [program = ''] = argv
  if (findCommand(program, folder, withLocalPrograms(folder, process.env.PATH)) === null)
    throw new UsageError(whyNoProgram(program, folder))
  return { ...plain, name: TESTS, file: folder, compare: false, command: argv }
}

interface Planning {
  /** What is the package's. */
  code: TargetCode
  binariesOfLoad: string[]
  /** Whether the user named the modes, and said how many trials to run. */
  chosen: { modes: boolean; trials: boolean }
}

/** Gives the cells of tests their target and budgets, and drops those whose modes cannot run tests. Others stay. */
export function planTests(cells: Cell[], { code, binariesOfLoad, chosen }: Planning): Cell[] {
  return cells.flatMap((cell) => {
    if (cell.command === undefined) return cell
    const trials = TESTS_MODES[cell.mode]?.trials ?? 0
    if (trials === 0 && !chosen.modes) return []
    const sweep = { leavesOutInitOf: binariesOfLoad, ...(!chosen.modes && { budgets: BUDGETS }) }
    return {
      ...cell,
      target: code,
      ...(!chosen.trials && { repeat: Math.max(1, trials) }),
      ...(MODES[cell.mode].sweeps && { sweep }),
    }
  })
}

/** Lets one run of a command show what its tests call of every package. */
export function withOneListing(cells: Cell[]): Cell[] {
  const isShared = ({ command, workload }: Cell): boolean => command !== undefined && workload.name === TESTS
  const all = (key: keyof TargetCode) => [
    ...new Set(cells.filter(isShared).flatMap(({ target }) => target?.[key] ?? [])),
  ]
  const tests = { listsFor: { folders: all('folders'), binaries: all('binaries') } }
  return cells.map((cell) => (cell.command && isShared(cell) ? { ...cell, command: { ...cell.command, tests } } : cell))
}

/** Whether tests were to run in a mode, and gave no whole answer there. */
export function isLeftOpen(cell: CellResult): boolean {
  if (cell.tests === undefined || hasNotice(cell, 'runner-lacks-mode')) return false
  return cell.outcome === 'skipped' || hasNotice(cell, 'sweep-cut')
}

/** What the tests of all workloads and runtimes reached between them. Undefined if none ran. */
export function joinedReach(cells: CellResult[]): TestsReach | undefined {
  const all = cells.flatMap(({ tests }) => tests ?? [])
  if (all.length === 0) return undefined
  const union = <T>(lists: T[][]): T[] => [...new Set(lists.flat())].sort()
  const calling = all.filter(({ reached }) => reached.length > 0)
  const lists = (calling.length > 0 ? calling : all).map(({ unreached }) => unreached)
  return {
    runners: union(all.map(({ runners }) => runners)),
    files: union(all.map(({ files }) => files)),
    otherFiles: Math.max(...all.map(({ otherFiles }) => otherFiles)),
    reached: union(all.map(({ reached }) => reached)),
    unreached: lists.reduce((one, other) => one && other && one.filter((name) => other.includes(name))),
  }
}
