import type { Cell } from '../../model/cell.js'
import type { CellResult } from '../../model/result.js'
import { Dependencies, runningOrder } from './dependencies.js'

/** `after` among the cells of one run. A cell that the run does not select is not waited for. */
export class CellDependencies extends Dependencies<Cell> {
  constructor(cells: Cell[], onRelease?: (cell: Cell, whyBlocked: string | null) => void) {
    const after = afterById(cells)
    super(({ id }) => after.get(id) ?? [], onRelease)
  }

  endCell(result: CellResult): void {
    this.end(result.id, whyBlocking(result))
  }
}

/** The cells in the order given, except that each follows those that it comes after. Refuses a cycle. */
export function inRunningOrder(cells: Cell[]): Cell[] {
  const byId = new Map(cells.map((cell) => [cell.id, cell]))
  return runningOrder(afterById(cells), 'cell').flatMap((id) => byId.get(id) ?? [])
}

/** A workload's `after` names workloads. For a cell, it means their cells with the same backend, mode, runtime and seed. */
function afterById(cells: Cell[]): Map<string, string[]> {
  const key = (cell: Cell, workload: string): string =>
    [cell.backend.name, cell.mode, cell.runtime.path, cell.seed, workload].join('\0')
  const ids = new Map(cells.map((cell) => [key(cell, cell.workload.name), cell.id]))
  return new Map(cells.map((cell) => [cell.id, cell.workload.after.flatMap((name) => ids.get(key(cell, name)) ?? [])]))
}

function whyBlocking({ id, ok, outcome }: CellResult): string | null {
  if (outcome === 'skipped') return `It comes after ${id}, which was skipped.`
  return ok ? null : `It comes after ${id}, which was not as expected (${outcome}).`
}
