// For the modes that make one worker's calls again and again. A round is each of its iterations once.
import { reportCalls, reportLayer } from '../calls.js'
import { describeError, report } from '../channel.js'
import type { LoadedWorkload } from '../load.js'
import type { CellSpec } from '../protocol.js'
import { encodeValue, storeValue } from '../values.js'

/** A value with a clock in it changes in every round, and its other parts must still be compared. So many are reported. */
const MAX_CHANGED = { values: 4000, bytes: 16 * 2 ** 20 }

/** Reports the values of a worker's first round, and after that only those that differ from them. */
export class RoundValues {
  readonly #first: (Buffer | null)[] = []
  readonly #spec: CellSpec
  readonly #worker: number
  #keeps: boolean
  readonly #changed = { values: 0, bytes: 0 }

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
    else if (bytes === null || this.#first[iteration]?.equals(bytes) !== false) return
    else {
      this.#changed.bytes += bytes.length
      this.#keeps = ++this.#changed.values < MAX_CHANGED.values && this.#changed.bytes < MAX_CHANGED.bytes
    }
    report({ type: 'returned', worker: this.#worker, iteration, value: bytes && storeValue(bytes) })
  }

  /**
   * Makes a call for the second time, and says whether that works. A workload may well create the same file or key
   * again. That is no fault of the code under test, so it only limits what later rounds can show.
   */
  async tryAgain(iteration: number, call: () => unknown): Promise<boolean> {
    try {
      this.add(iteration, this.encode(await call()))
      return true
    } catch (error) {
      report({ type: 'limit', limit: 'repeat-throws', error: describeError(error) })
      return false
    }
  }
}

export async function reportRounds(workload: LoadedWorkload, rounds: () => Promise<void>): Promise<void> {
  await reportCalls(workload, () => rounds().then(() => reportLayer(workload)))
}
