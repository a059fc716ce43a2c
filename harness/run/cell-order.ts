import type { Cell } from '../model/cell.js'
import type { CellResult } from '../model/result.js'

/** For each cell that has any, the cells that it comes after. One that the run does not select is not waited for. */
export function predecessorsOf(cells: Cell[]): Map<Cell, Cell[]> {
  const dependents = cells.filter((cell) => cell.workload.after.length > 0)
  if (dependents.length === 0) return new Map()
  const key = (cell: Cell, workload: string): string =>
    [cell.backend.name, cell.mode, cell.runtime.path, cell.seed, workload].join('\0')
  const byKey = new Map(cells.map((cell) => [key(cell, cell.workload.name), cell]))
  return new Map(
    dependents.map((cell) => [cell, cell.workload.after.flatMap((name) => byKey.get(key(cell, name)) ?? [])]),
  )
}

/** Why cells that come after this one cannot run, or null if they can. */
export function whyBlocking({ id, ok, outcome }: CellResult): string | null {
  if (outcome === 'skipped') return `It comes after ${id}, which was skipped.`
  return ok ? null : `It comes after ${id}, which was not as expected (${outcome}).`
}
