import type { Cell } from '../../model/cell.js'

/** Cells that must be run by one runner, and what they cost together. */
export interface Unit {
  cells: Cell[]
  cost: number
}

/**
 * Deals units into `count` bins: the costliest first, each to the bin with the least so far.
 * The answer depends on ids and costs alone, not on the order given nor on the locale.
 */
export function balance(units: Unit[], count: number): Unit[] {
  const bins = Array.from({ length: count }, (): Unit => ({ cells: [], cost: 0 }))
  const named = units.map((unit) => ({ unit, name: unit.cells.map(({ id }) => id).sort()[0] ?? '' }))
  named.sort((a, b) => b.unit.cost - a.unit.cost || (a.name < b.name ? -1 : 1))
  for (const { unit } of named) {
    const lightest = bins.reduce((best, bin) => (isLighter(bin, best) ? bin : best))
    for (const cell of unit.cells) lightest.cells.push(cell)
    lightest.cost += unit.cost
  }
  return bins
}

function isLighter(bin: Unit, other: Unit): boolean {
  return bin.cost === other.cost ? bin.cells.length < other.cells.length : bin.cost < other.cost
}

/** Joins the cells that share any key, directly or through others. */
export function unitsOf(cells: Cell[], keysOf: (cell: Cell) => string[], costOf: (cell: Cell) => number): Unit[] {
  const holders = new Map<string, Cell[]>()
  for (const cell of cells) {
    for (const key of keysOf(cell)) {
      if (!holders.get(key)?.push(cell)) holders.set(key, [cell])
    }
  }
  const placed = new Set<Cell>()
  return cells.flatMap((first) => {
    if (placed.has(first)) return []
    // Iterating over a set also visits what is added meanwhile.
    const joined = new Set([first])
    for (const cell of joined) {
      placed.add(cell)
      for (const key of keysOf(cell)) {
        for (const holder of holders.get(key) ?? []) joined.add(holder)
        holders.delete(key)
      }
    }
    return [{ cells: [...joined], cost: [...joined].reduce((sum, cell) => sum + costOf(cell), 0) }]
  })
}

/** Keys that tie a cell to the cells that it comes `after`. */
export function orderKeys({ backend, mode, runtime, workload }: Cell): string[] {
  return [workload.name, ...workload.after].map((name) => `${backend.name}/${mode}/${name}@${runtime.label}`)
}
