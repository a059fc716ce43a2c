// For the modes that make one worker's calls again and again. A round is each of its iterations once.
import { reportCalls, reportLayer } from '../calls.js'
import { report } from '../channel.js'
import type { LoadedWorkload } from '../load.js'
import type { CellSpec } from '../protocol.js'
import { encodeValue, storeValue } from '../values.js'

/** One changed value is a fault, but values within a tolerance change too. The supervisor gets this many to judge. */
const MAX_CHANGED_VALUES = 50

/** Reports the values of a worker's first round, and after that only those that differ from them. */
export class RoundValues {
  readonly #first: (Buffer | null)[] = []
  readonly #spec: CellSpec
  readonly #worker: number
  #keeps: boolean
  #changed = 0

  constructor(spec: CellSpec, worker: number) {
    this.#spec = spec
    this.#worker = worker
    this.#keeps = spec.keepValues === 'always'
  }

  /** Call it as soon as the value is there, since the next call may reuse its memory. */
  encode(value: unknown): Buffer | null {
    return this.#keeps ? encodeValue(this.#spec, value) : null
  }

  add(iteration: number, bytes: Buffer | null): void {
    if (this.#first[iteration] === undefined) this.#first[iteration] = bytes
    else if (!this.hasChanged(iteration, bytes)) return
    else if (++this.#changed === MAX_CHANGED_VALUES) this.#keeps = false
    report({ type: 'returned', worker: this.#worker, iteration, value: bytes && storeValue(bytes) })
  }

  hasChanged(iteration: number, bytes: Buffer | null): boolean {
    return bytes !== null && this.#first[iteration]?.equals(bytes) === false
  }

  /**
   * Makes a call for the second time, and says whether that works. A workload may well create the same file or key
   * again, or count its calls. That is no fault of the code under test, so it only limits what later rounds can show.
   */
  async tryAgain(iteration: number, call: () => unknown): Promise<boolean> {
    try {
      if (!this.hasChanged(iteration, this.encode(await call()))) return true
      this.#keeps = false
      report({ type: 'limit', limit: 'repeat-differs' })
      return true
    } catch {
      report({ type: 'limit', limit: 'repeat-throws' })
      return false
    }
  }
}

export async function reportRounds(workload: LoadedWorkload, rounds: () => Promise<void>): Promise<void> {
  await reportCalls(workload, () => rounds().then(() => reportLayer(workload)))
}
