import { MODES } from '../../model/modes.js'
import type { CellResult, RunResult } from '../../model/result.js'

/** A cell's place in the matrix, and its result if it has one. */
export interface Entry {
  id: string
  /** The backend, with `@runtime` if several runtimes were tested. */
  lane: string
  mode: string
  workload: string
  result: CellResult | null
}

export interface Grid {
  entries: Entry[]
  lanes: string[]
  modes: string[]
  workloads: string[]
  at(lane: string, mode: string, workload: string): Entry | undefined
}

interface LaneTable {
  across: string[]
  rows: { name: string; entries: (Entry | undefined)[] }[]
}

/** The cells of a run, finished or not, along their three axes. */
export function gridOf(run: RunResult): Grid {
  const entries = [...run.cells.map((cell) => entryOf(cell.id, cell)), ...run.unfinished.map((id) => entryOf(id, null))]
  const byPlace = new Map(entries.map((entry) => [`${entry.lane}/${entry.mode}/${entry.workload}`, entry]))
  const axis = (name: 'lane' | 'mode' | 'workload') => [...new Set(entries.map((entry) => entry[name]))]
  const modeOrder: string[] = Object.keys(MODES)
  return {
    entries,
    lanes: axis('lane'),
    modes: axis('mode').sort((a, b) => modeOrder.indexOf(a) - modeOrder.indexOf(b)),
    workloads: axis('workload'),
    at: (lane, mode, workload) => byPlace.get(`${lane}/${mode}/${workload}`),
  }
}

/** A check's table of uses stands for its cells, and the finding of a lone command says all about it. */
export function needsGrid({ check, cells, unfinished }: RunResult): boolean {
  const isLoneFailure =
    cells.length + unfinished.length === 1 && cells.some(({ mode, ok }) => MODES[mode].runsCommand && !ok)
  return check === null && !isLoneFailure
}

/** One backend's cells, with modes down and workloads across, or the other way if workloads are many. */
export function laneTable({ modes, workloads, at }: Grid, lane: string): LaneTable {
  if (workloads.length > Math.max(8, modes.length)) {
    return {
      across: modes,
      rows: workloads.map((name) => ({ name, entries: modes.map((mode) => at(lane, mode, name)) })),
    }
  }
  const rows = modes.map((name) => ({ name, entries: workloads.map((workload) => at(lane, name, workload)) }))
  return { across: workloads, rows }
}

/** An unfinished cell has only its id. That can be taken apart, since names contain neither `/` nor `@`. */
function entryOf(id: string, result: CellResult | null): Entry {
  const [, backend = id, mode = '', workload = '', runtime = ''] = /^([^/]*)\/([^/]*)\/([^@]*)(@.*)?$/s.exec(id) ?? []
  return { id, lane: backend + runtime, mode, workload, result }
}
