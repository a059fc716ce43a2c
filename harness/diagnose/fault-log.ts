import { join } from 'node:path'
import type { RunListener } from '../model/events.js'
import type { CellResult } from '../model/result.js'
import { EVENTS_FILE, type RecordLine } from '../record/layout.js'
import { readLines } from '../record/lines.js'
import { isFault, type Symptoms } from './evidence.js'
import { eachFaultOf } from './sweep.js'

/** A cell's result shows one trial, but its other trials may have failed in other ways. */
export interface FaultLog {
  listener: RunListener
  /** Adds the trials in a run folder. The listener of a resumed run does not hear those from before the stop. */
  recall(folder: string): void
  /** One trial for each way in which the cell failed, starting with the trial that its result shows. */
  of(cell: CellResult): Symptoms[]
}

export function createFaultLog(): FaultLog {
  const byCell = new Map<string, Map<string, Symptoms>>()
  const add = (cell: string, trial: Symptoms): void => {
    const kinds = byCell.get(cell) ?? new Map()
    byCell.set(cell, kinds)
    if (!kinds.has(kindOf(trial))) kinds.set(kindOf(trial), trial)
  }
  return {
    listener(event) {
      if (event.type === 'trial-end' && isFault(event.result)) add(event.cell, event.result)
    },
    recall(folder) {
      for (const { value: line } of readLines<RecordLine>(join(folder, EVENTS_FILE))) {
        if (line.type !== 'trial-end' || !isFault(line.result)) continue
        // A record drops the stacks of repeated faults, which must not make them look like another kind.
        const known = [...(byCell.get(line.cell)?.values() ?? [])].map(faultsOf)
        if (line.result.stacks.length > 0 || !known.includes(faultsOf(line.result))) add(line.cell, line.result)
      }
    },
    of(cell) {
      const others = [...(byCell.get(cell.id) ?? [])].filter(([kind]) => kind !== kindOf(cell))
      return [cell, ...others.map(([, trial]) => trial)].filter(isFault).flatMap(eachFaultOf)
    },
  }
}

function kindOf(trial: Symptoms): string {
  return `${faultsOf(trial)} ${trial.stacks.some(({ fault }) => fault?.unloaded)}`
}

function faultsOf({ faults }: Symptoms): string {
  const kinds = faults.map(({ outcome, signal, phase, condition }) => `${outcome} ${signal} ${phase} ${condition}`)
  return [...new Set(kinds)].sort().join()
}
