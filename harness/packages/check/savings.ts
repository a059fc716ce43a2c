// The trials that a default `check` leaves out, because its other trials tell the same.

import type { Cell } from '../../model/cell.js'
import { MODES } from '../../model/modes.js'
import { LOAD } from '../../model/target.js'
import type { Untested } from '../uses/answers.js'

/**
 * Threads meet in a narrow window at a rate that goes with the square of their rate of calls. So where calls are slow,
 * two trials of a tight loop find a wide window, and a few more would not find a narrow one.
 */
export const SLOW_CALLS = { trials: 2, fewerThan: 20_000 }

/** A fault usually shows in several modes, each of which would otherwise confirm it again. */
const UNEXPECTED = 3

/**
 * Every trial of a workload loads the target too. All that `load` adds is a worker that ends without having called,
 * which does not depend on timing. So it gets one trial, in the modes that an answer needs or that cost little.
 */
export function withSavings(cells: Cell[], untested: Untested): Cell[] {
  const hasCalls = cells.some(({ workload }) => workload.name !== LOAD && !untested.has(workload.name))
  return cells.flatMap((cell) => {
    const { pressure, workers, sweeps, uses } = MODES[cell.mode]
    if (!hasCalls || cell.workload.name !== LOAD) {
      const slowCalls = pressure === 'tight-loop' && { slowCalls: SLOW_CALLS }
      return cell.stopAfter ? { ...cell, stopAfter: { ...cell.stopAfter, unexpected: UNEXPECTED, ...slowCalls } } : cell
    }
    return uses.neededBy.length > 0 || workers === 'main' || sweeps ? { ...cell, repeat: 1 } : []
  })
}
