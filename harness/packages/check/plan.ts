import { dirname } from 'node:path'
import { findPackage } from '../../installed/find-package.js'
import { type Cell, OUTSIDE } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'
import { MODES, type ModeName, modesWhere } from '../../model/modes.js'
import { LOAD, type Target } from '../../model/target.js'
import type { UseId } from '../../model/uses.js'
import { SHORT_TIMEOUT_MS } from '../../plan/config/defaults.js'
import { canCountAgainst } from '../../verdict/effect-on-use.js'
import { isShipped } from '../shipped/shipped.js'

export const CHECK_MODES: ModeName[] = modesWhere(({ byDefault }) => byDefault.check)

/** What decides a check's modes, rows and exit code. */
export interface Scope {
  /** From `--for`. Null for all uses, and for faults that bear on none. */
  uses: UseId[] | null
  strict: boolean
}

/** The default modes that bear on the chosen uses. One that checks rules may find a misuse that needs no worker. */
export function modesFor({ uses }: Scope): ModeName[] {
  return CHECK_MODES.filter(
    (mode) => uses?.some((use) => canCountAgainst(use, mode) || MODES[mode].checksRules) ?? true,
  )
}

const UNLESS_STRICT: Cell['excuses'] = {
  whileLoading: 'It strikes only if a worker is stopped while it loads the package. To fail on it, add --strict.',
}

/** Excuses the faults that lie outside the scope. They are still reported. */
export function withScope(cell: Cell, { uses, strict }: Scope): Cell {
  return { ...cell, excuses: { ...(!strict && UNLESS_STRICT), ...(uses && { outsideUses: uses }) } }
}

/** Leaves out the cells in which a mode would tell nothing about a workload that only loads. */
export function tellingCells(cells: Cell[]): Cell[] {
  const telling = cells.filter(({ mode, workload }) => workload.name !== LOAD || MODES[mode].checkTrials.load > 0)
  if (telling.length > 0) return telling
  const modes = [...new Set(cells.map(({ mode }) => mode))].join(', ')
  throw new UsageError(`Loading alone tells nothing in ${modes}. Add a workload that calls the target.`)
}

/** Gives a cell its default trials. It may stop once it clearly fails, unless every kind of fault is to be `recorded`. */
export function withDefaultTrials(cell: Cell, recorded: boolean): Cell {
  const repeat = MODES[cell.mode].checkTrials[cell.workload.name === LOAD ? 'load' : 'calls']
  const stopAfter = { unexpected: recorded ? repeat : 5, hangs: recorded ? 3 : 1 }
  return { ...cell, repeat, stopAfter, chosenForUser: { ...cell.chosenForUser, trials: true } }
}

/** Shortens the timeout if the serial run was quick, so that each hang does not cost a whole minute. */
export function withShorterTimeout(cell: Cell, serialMs: number): Cell {
  const isQuick = serialMs * Math.max(15, 4 * cell.workers) < SHORT_TIMEOUT_MS
  // It takes many workers to tell a leak from a cache, so there only a single call gets less time.
  const shorter =
    MODES[cell.mode].pressure === 'turnover'
      ? { idleTimeoutMs: cell.limits.idleTimeoutMs ?? SHORT_TIMEOUT_MS }
      : { timeoutMs: SHORT_TIMEOUT_MS }
  const limits = isQuick ? { ...cell.limits, ...shorter } : cell.limits
  return { ...cell, limits, chosenForUser: { ...cell.chosenForUser, timeout: true } }
}

/** The cell as `check` runs it: with a baseline that need not be repeatable, and its imports bound to the target. */
export function bindToTarget(target: Target, cell: Cell): Cell {
  if (cell.command) return cell
  const from = dirname(cell.workload.file)
  const elsewhere = Object.entries(cell.workload.name === LOAD ? {} : target.resolveFrom).filter(
    ([name, root]) => findPackage(name, from) !== findPackage(name, root),
  )
  const resolveFrom = elsewhere.length > 0 ? { resolveFrom: Object.fromEntries(elsewhere) } : {}
  return { ...cell, alwaysBaseline: true, compareIfPossible: true, workload: { ...cell.workload, ...resolveFrom } }
}

/** For each runtime, a serial cell for `load`, even if the run leaves that out, and then one for each other workload. */
export function serialCells(cells: Cell[], loadFile: string): Cell[] {
  const serial = new Map<string, Cell>()
  for (const cell of cells) {
    const { runAs: _, command: _argv, ...plain } = cell.workload
    // A project's tests are surveyed by their own trials.
    const { command, ...base } = cell
    for (const workload of [{ ...plain, name: LOAD, file: loadFile }, ...(command ? [] : [cell.workload])]) {
      const id = `${cell.backend.name}/serial/${workload.name}`
      const alone = { mode: 'serial', plan: null, skip: null, alwaysBaseline: false, compareIfPossible: false } as const
      serial.set(`${id} ${cell.runtime.path}`, {
        ...base,
        ...(command && { workers: 1, iterations: 1 }),
        ...alone,
        instruments: [],
        id,
        // What a user's workload uses is not known yet, and a scan prepares several packages at once.
        workload: {
          ...workload,
          compare: false,
          ...(workload.name !== LOAD && !isShipped(cell) && { group: OUTSIDE }),
        },
      })
    }
  }
  return [...serial.values()]
}
