import type { RunListener } from '../model/events.js'
import type { CellResult } from '../model/result.js'
import { isFault, type Symptoms } from './evidence.js'
import { eachFaultOf } from './sweep.js'

/** A cell's result shows one trial, but its other trials may have failed in other ways. */
export interface FaultLog {
  listener: RunListener
  /** One trial for each way in which the cell failed, starting with the trial that its result shows. */
  of(cell: CellResult): Symptoms[]
}

export function createFaultLog(): FaultLog {
  const byCell = new Map<string, Map<string, Symptoms>>()
  return {
    listener(event) {
      if (event.type !== 'trial-end' || !isFault(event.result)) return
      const kinds = byCell.get(event.cell) ?? new Map()
      byCell.set(event.cell, kinds)
      if (!kinds.has(kindOf(event.result))) kinds.set(kindOf(event.result), event.result)
    },
    of(cell) {
      const others = [...(byCell.get(cell.id) ?? [])].filter(([kind]) => kind !== kindOf(cell))
      return [cell, ...others.map(([, trial]) => trial)].filter(isFault).flatMap(eachFaultOf)
    },
  }
}

function kindOf({ faults, stacks }: Symptoms): string {
  const kinds = new Set(
    faults.map(({ outcome, signal, phase, condition }) => `${outcome} ${signal} ${phase} ${condition}`),
  )
  return `${[...kinds].sort()} ${stacks.some(({ fault }) => fault?.unloaded)}`
}
