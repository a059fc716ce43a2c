// The line that follows each of a command's repeats, with the count so far.
import { type Cell, seedOfTrial } from '../../model/cell.js'
import type { RunListener } from '../../model/events.js'

/** It is for a person who is waiting: at a terminal, or in any log under `--stress`. */
export function repeatProgress(stream: NodeJS.WriteStream): RunListener {
  const counts = new Map<string, { cell: Cell; runs: number; failed: number }>()
  let isTimed = false
  return (event) => {
    if (event.type === 'run-start') {
      isTimed = event.durationMs !== null
      for (const cell of event.cells)
        if ((isTimed || cell.repeat > 1) && (stream.isTTY || cell.command?.stress))
          counts.set(cell.id, { cell, runs: 0, failed: 0 })
    }
    if (event.type !== 'trial-end' || event.result.outcome === 'skipped') return
    const count = counts.get(event.cell)
    if (count === undefined) return
    const { cell } = count
    const { outcome, trial } = event.result
    count.runs++
    if (outcome !== 'passed') count.failed++
    const of = isTimed || cell.stopAfter ? '' : ` of ${cell.repeat}`
    const on = counts.size > 1 ? ` on ${cell.runtime.label}` : ''
    const seed = cell.command?.stress ? `, seed ${seedOfTrial(cell, trial)}` : ''
    const how = outcome === 'exited' ? 'failed' : outcome
    stream.write(
      `isomatrix: run ${count.runs}${of}${on}${seed}: ${how}. ${count.failed} of ${count.runs} failed so far.\n`,
    )
  }
}
