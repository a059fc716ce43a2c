import type { Cell } from '../../../model/cell.js'
import type { CellResult } from '../../../model/result.js'
import { TrialTotals, unrunCell, unrunTrial } from '../../../record/trial-totals.js'
import { CellDependencies } from '../../scheduler/cell-dependencies.js'
import type { ExecutorContext, ExecutorEvent } from '../executor.js'
import type { Order } from './mailbox.js'

/** The widest gap there can be in the numbers of a cell's ended trials, since no more than this many run at once. */
const LONGEST_GAP = 1024

/** How far each cell has come, across all the jobs that have worked on it. */
export class Progress {
  readonly #context: ExecutorContext
  readonly #open = new Map<string, { cell: Cell; totals: TrialTotals; continued: boolean }>()
  readonly #dependencies: CellDependencies

  constructor(cells: Cell[], context: ExecutorContext) {
    this.#context = context
    this.#dependencies = new CellDependencies(cells)
    for (const cell of cells) {
      this.#open.set(cell.id, { cell, totals: context.totalsOf?.(cell) ?? new TrialTotals(cell), continued: false })
    }
  }

  /** Passes on an event of a job. */
  accept(event: ExecutorEvent): void {
    if (event.type !== 'cell-end') {
      this.#context.emit(event)
      if (event.type === 'trial-end') this.#open.get(event.cell)?.totals.add(event.result)
      return
    }
    const entry = this.#open.get(event.result.id)
    // A job that took over a cell knows only of its own trials.
    if (entry) this.#end(entry.continued && event.result.outcome !== 'skipped' ? entry.totals.result() : event.result)
  }

  /** Takes in trials that a job finished after its runner was killed. Call `settle` next, to end cells that are now done. */
  adopt(events: ExecutorEvent[]): void {
    for (const event of events) {
      if (event.type !== 'trial-end' || event.result.outcome === 'harness-error') continue
      if (this.#open.get(event.cell)?.totals.has(event.result.trial) === false) this.accept(event)
    }
  }

  /** Ends those of the cells that need no job, and returns the ones that do. */
  settle(cells: Cell[], hasTime: boolean): Cell[] {
    const open = cells.filter(({ id }) => this.#open.has(id))
    for (const cell of open) {
      const { totals } = this.#entry(cell)
      const skip = cell.skip ?? this.#dependencies.whyBlocked(cell)
      if (skip) this.#end(unrunCell(cell, 'skipped', skip))
      else if (totals.needsNoMoreTrials || (totals.counted >= cell.repeat && !hasTime)) this.#end(totals.result())
    }
    return open.every(({ id }) => this.#open.has(id)) ? open : this.settle(open, hasTime)
  }

  /** The cells as a job is to run them: without the trials that they have had. */
  remainderOf(cells: Cell[]): Pick<Order, 'cells' | 'earlierTrials'> {
    const earlierTrials: Order['earlierTrials'] = {}
    const remaining = cells.map((cell) => {
      const entry = this.#entry(cell)
      const { totals } = entry
      entry.continued = totals.counted > 0 || totals.has(0)
      if (!entry.continued) return cell
      earlierTrials[cell.id] = trialsOf(totals)
      return { ...cell, repeat: Math.max(1, cell.repeat - totals.counted) }
    })
    return { cells: remaining, earlierTrials }
  }

  /** Ends cells as `harness-error`, keeping what their trials have shown. */
  giveUp(cells: Cell[], message: string): void {
    for (const cell of cells) {
      const { totals } = this.#entry(cell)
      const result = unrunTrial((trialsOf(totals).at(-1) ?? -1) + 1, 'harness-error', message)
      this.accept({ type: 'trial-end', cell: cell.id, result })
      this.#end(totals.result())
    }
  }

  #entry({ id }: Cell): { totals: TrialTotals; continued: boolean } {
    const entry = this.#open.get(id)
    if (!entry) throw new Error(`The cell ${id} has ended already.`)
    return entry
  }

  #end(result: CellResult): void {
    this.#open.delete(result.id)
    this.#dependencies.endCell(result)
    this.#context.emit({ type: 'cell-end', result })
  }
}

function trialsOf(totals: TrialTotals): number[] {
  const trials: number[] = []
  for (let trial = 0; trial <= (trials.at(-1) ?? 0) + LONGEST_GAP; trial++) if (totals.has(trial)) trials.push(trial)
  return trials
}
