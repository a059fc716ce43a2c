// The parts of a workload's values that cannot be repeated, such as clocks and ids. All other parts are compared.
import { groupBy } from '../model/collections.js'

/** Past this many, the elements of an array are no longer told apart. */
const MAX_PARTS = 1000
/** A part that changes in fewer calls than this behaves more like a race than like a clock. */
const FEW_CALLS = 1 / 4

type Changed = { part: string; call: string }

const anyElement = (part: string): string => part.replace(/\[\d+\]/g, '[]')

export class Parts {
  readonly #parts = new Set<string>()

  add(part: string): void {
    this.#parts.add(this.#parts.size < MAX_PARTS ? part : anyElement(part))
  }

  has(part: string): boolean {
    return this.#parts.has(part) || (this.#parts.size >= MAX_PARTS && this.#parts.has(anyElement(part)))
  }

  get all(): string[] {
    return [...this.#parts]
  }
}

export class Varying {
  /** From one serial run to the next. */
  readonly always: Parts = new Parts()
  /** Only when a worker makes a call again. */
  readonly whenRepeated: Parts = new Parts()
  /** One that changes in only a few calls, for no reason that an experiment could find. */
  unsteady: string | null = null

  has(part: string, isRepeat: boolean): boolean {
    return this.always.has(part) || (isRepeat && this.whenRepeated.has(part))
  }
}

/** The parts that differ in only a few of so many calls. The elements of an array count together. */
export function seldomDiffering(found: Changed[], calls: number): string[] {
  const callsIn = (same: Changed[]): number => new Set(same.map(({ call }) => call)).size
  const usual = [...groupBy(found, ({ part }) => familyOf(part))].filter(
    ([, same]) => callsIn(same) >= calls * FEW_CALLS,
  )
  const isUsual = (part: string): boolean => usual.some(([family]) => familyOf(part).startsWith(family))
  return [...new Set(found.map(({ part }) => part))].filter((part) => !isUsual(part))
}

/** The words of a text count together too. */
export const familyOf = (part: string): string => anyElement(part).replace(/ \((word \d+|keys)\)$/, '')
