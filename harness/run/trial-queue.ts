import type { Cell } from '../model/cell.js'
import type { CellResult } from '../model/result.js'
import type { TrialResult } from '../model/trial.js'
import { TrialTotals, unrunCell } from '../record/trial-totals.js'
import { predecessorsOf, whyBlocking } from './cell-order.js'

interface Entry {
  cell: Cell
  totals: TrialTotals
  numbers: Iterator<number, never>
  dependents: Entry[]
  /** How many cells it still waits for. */
  blockers: number
  /** Whether a trial of it has been offered and has not started. */
  offered: boolean
  running: number
}

interface Hooks {
  totalsOf?: ((cell: Cell) => TrialTotals) | undefined
  /** Whether cells that have had their `repeat` go on. Once false, it stays so. */
  hasTime(): boolean
  onCellEnd(result: CellResult): void
}

/**
 * Decides whose trial is next, and when a cell is over. Cells get their `repeat` in order, so results come early; then
 * they take turns while there is time. Each has one trial on offer at most, so one that must wait holds up no other.
 */
export class TrialQueue {
  readonly #hooks: Hooks
  readonly #entries = new Map<Cell, Entry>()
  /** Free to run, and short of their `repeat`. */
  readonly #owed = new Set<Entry>()
  /** Past their `repeat`, in the order of their turns. */
  readonly #extra = new Set<Entry>()

  constructor(cells: Cell[], hooks: Hooks) {
    this.#hooks = hooks
    for (const cell of cells) {
      const totals = hooks.totalsOf?.(cell) ?? new TrialTotals(cell)
      const numbers = trialNumbers(cell, totals)
      this.#entries.set(cell, { cell, totals, numbers, dependents: [], blockers: 0, offered: false, running: 0 })
    }
    for (const [cell, predecessors] of predecessorsOf(cells)) {
      this.#entry(cell).blockers = predecessors.length
      for (const predecessor of predecessors) this.#entry(predecessor).dependents.push(this.#entry(cell))
    }
    for (const entry of [...this.#entries.values()].filter(({ blockers }) => blockers === 0)) this.#open(entry)
  }

  get isDone(): boolean {
    return this.#entries.size === 0
  }

  /** A cell that wants a trial now. Call `start` when there is room for it. */
  offer(): Cell | null {
    for (const entry of this.#owed) {
      if (!entry.offered && this.#wantsTrial(entry)) return this.#offer(entry)
    }
    for (const entry of this.#extra) {
      if (!this.#wantsTrial(entry)) this.#review(entry)
      else if (!entry.offered) {
        this.#extra.delete(entry)
        this.#extra.add(entry)
        return this.#offer(entry)
      }
    }
    return null
  }

  /** The number of the trial to run, or null if the cell no longer wants one. */
  start(cell: Cell): number | null {
    const entry = this.#entries.get(cell)
    if (!entry) return null
    entry.offered = false
    if (!this.#wantsTrial(entry)) return null
    entry.running++
    return entry.numbers.next().value
  }

  end(cell: Cell, result: TrialResult): void {
    const entry = this.#entry(cell)
    entry.running--
    entry.totals.add(result)
    this.#review(entry)
  }

  #entry(cell: Cell): Entry {
    return this.#entries.get(cell) as Entry
  }

  #offer(entry: Entry): Cell {
    entry.offered = true
    return entry.cell
  }

  #wantsTrial(entry: Entry): boolean {
    const { cell, totals, running } = entry
    if (totals.isFutile) return false
    return totals.counted + running < cell.repeat || (this.#extra.has(entry) && this.#hooks.hasTime())
  }

  #open(entry: Entry): void {
    if (entry.cell.skip !== null) {
      this.#skip(entry, entry.cell.skip)
      return
    }
    this.#owed.add(entry)
    this.#review(entry)
  }

  #review(entry: Entry): void {
    if (entry.running > 0 || this.#wantsTrial(entry)) return
    const wasOwed = this.#owed.delete(entry)
    if (wasOwed) this.#extra.add(entry)
    const result = entry.totals.result()
    if (!this.#wantsTrial(entry)) this.#close(entry, result)
    if (wasOwed) this.#release(entry, result)
  }

  #skip(entry: Entry, reason: string): void {
    // In a resumed run it may have failed already, which a skip must not hide.
    const result = entry.totals.ok ? unrunCell(entry.cell, 'skipped', reason) : entry.totals.result()
    this.#close(entry, result)
    this.#release(entry, result)
  }

  #close(entry: Entry, result: CellResult): void {
    this.#extra.delete(entry)
    this.#entries.delete(entry.cell)
    this.#hooks.onCellEnd(result)
  }

  #release({ dependents }: Entry, result: CellResult): void {
    const reason = whyBlocking(result)
    for (const dependent of dependents) {
      if (!this.#entries.has(dependent.cell)) continue
      if (reason !== null) this.#skip(dependent, reason)
      else if (--dependent.blockers === 0) this.#open(dependent)
    }
  }
}

function* trialNumbers({ firstTrials = [] }: Cell, totals: TrialTotals): Generator<number, never> {
  for (const trial of firstTrials) if (!totals.has(trial)) yield trial
  for (let trial = 0; ; trial++) if (!totals.has(trial) && !firstTrials.includes(trial)) yield trial
}
