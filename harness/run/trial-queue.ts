import type { Cell } from '../model/cell.js'
import type { CellResult } from '../model/result.js'
import type { TrialResult } from '../model/trial.js'
import { TrialTotals, unrunCell } from '../record/trial-totals.js'
import { CellDependencies } from './scheduler/cell-dependencies.js'

interface QueuedCell {
  cell: Cell
  totals: TrialTotals
  numbers: Iterator<number, never>
  /** Whether a trial of it has been offered and has not started. */
  offered: boolean
  running: number
  hasFailed?: true
}

interface Hooks {
  totalsOf?: ((cell: Cell) => TrialTotals) | undefined
  /** As in `RunOptions`. */
  firstLooks?: string[] | undefined
  /** Whether there is time for trials beyond a cell's `repeat`. Once false, it stays so. */
  hasTime(): boolean
  onCellEnd(result: CellResult): void
}

/**
 * Decides which cell's trial is next, and when a cell is over. Cells get their `repeat` trials in order, so that results
 * come early. After that they take turns for as long as `--duration` lasts.
 *
 * The scheduler is offered one trial per cell at a time, so that a blocked cell does not delay the rest.
 */
export class TrialQueue {
  readonly #hooks: Hooks
  readonly #dependencies: CellDependencies
  /** The cells that have not ended. */
  readonly #entries = new Map<Cell, QueuedCell>()
  /** Cells that wait for no other cell, and have not yet had their `repeat` trials. */
  readonly #owed = new Set<QueuedCell>()
  /** Cells that have had their `repeat` trials, in the order of their next turns. */
  readonly #extra = new Set<QueuedCell>()
  /** Cells that get one trial out of turn, in order. */
  readonly #looks: QueuedCell[]

  constructor(cells: Cell[], hooks: Hooks) {
    this.#hooks = hooks
    for (const cell of cells) {
      const totals = hooks.totalsOf?.(cell) ?? new TrialTotals(cell)
      const numbers = trialNumbers(cell, totals)
      this.#entries.set(cell, { cell, totals, numbers, offered: false, running: 0 })
    }
    const byId = new Map([...this.#entries.values()].map((entry) => [entry.cell.id, entry]))
    this.#looks = (hooks.firstLooks ?? []).flatMap((id) => byId.get(id) ?? [])
    this.#dependencies = new CellDependencies(cells, (cell, whyBlocked) => {
      if (whyBlocked === null) this.#open(this.#entry(cell))
      else this.#skip(this.#entry(cell), whyBlocked)
    })
    const free = cells.filter((cell) => !this.#dependencies.hold(cell))
    for (const cell of free) this.#open(this.#entry(cell))
  }

  get isDone(): boolean {
    return this.#entries.size === 0
  }

  /** A cell that wants a trial now. Call `start` when there is room for it. */
  offer(): Cell | null {
    for (let entry = this.#looks.shift(); entry; entry = this.#looks.shift()) {
      if (this.#owed.has(entry) && !entry.offered && this.#wantsTrial(entry)) return this.#offer(entry)
    }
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
    if (this.#hooks.firstLooks && !result.ok && !entry.hasFailed) this.#looks.unshift(entry)
    if (!result.ok) entry.hasFailed = true
    entry.totals.add(result)
    this.#review(entry)
  }

  #entry(cell: Cell): QueuedCell {
    return this.#entries.get(cell) as QueuedCell
  }

  #offer(entry: QueuedCell): Cell {
    entry.offered = true
    return entry.cell
  }

  #wantsTrial(entry: QueuedCell): boolean {
    const { cell, totals, running } = entry
    if (totals.needsNoMoreTrials) return false
    return totals.counted + running < cell.repeat || (this.#extra.has(entry) && this.#hooks.hasTime())
  }

  #open(entry: QueuedCell): void {
    if (entry.cell.skip !== null) {
      this.#skip(entry, entry.cell.skip)
      return
    }
    this.#owed.add(entry)
    this.#review(entry)
  }

  /** Once a cell has had its `repeat` trials, those that come after it may start. It ends when it wants no more. */
  #review(entry: QueuedCell): void {
    if (entry.running > 0 || this.#wantsTrial(entry)) return
    const wasOwed = this.#owed.delete(entry)
    if (wasOwed) this.#extra.add(entry)
    const result = entry.totals.result()
    if (!this.#wantsTrial(entry)) this.#close(entry, result)
    if (wasOwed) this.#dependencies.endCell(result)
  }

  #skip(entry: QueuedCell, reason: string): void {
    // In a resumed run it may have failed already, which a skip must not hide.
    const result = entry.totals.ok ? unrunCell(entry.cell, 'skipped', reason) : entry.totals.result()
    this.#close(entry, result)
    this.#dependencies.endCell(result)
  }

  #close(entry: QueuedCell, result: CellResult): void {
    this.#extra.delete(entry)
    this.#entries.delete(entry.cell)
    this.#hooks.onCellEnd(result)
  }
}

function* trialNumbers({ firstTrials = [] }: Cell, totals: TrialTotals): Generator<number, never> {
  for (const trial of firstTrials) if (!totals.has(trial)) yield trial
  for (let trial = 0; ; trial++) if (!totals.has(trial) && !firstTrials.includes(trial)) yield trial
}
