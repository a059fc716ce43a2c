import { seededRandom } from '../../model/random.js'
import type { CellSpec } from '../protocol.js'
import { later } from '../timers.js'

export const MAX_DELAY_MS = 25

/** Runs `stop` after the delay between a worker's first call and its interruption, which the seed and trial decide. */
export function afterDelay(spec: CellSpec, worker: number, stop: () => void): void {
  later(stop, seededRandom(spec.seed, 'interrupt', spec.trial, worker)() * MAX_DELAY_MS)
}
