// The values that a trial returned stay on disk, and are read one at a time: a run's values need not fit in memory.

import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { valuesFile, type Who } from '../cell/protocol.js'
import type { RuntimeAdapter } from '../host/runtime/adapter.js'
import { findMismatches } from '../verdict/compare.js'
import type { Observations, Participant, Returned } from '../verdict/observations.js'
import type { CallDifference } from '../verdict/values.js'
import type { Varying } from '../verdict/varying.js'
import { withRealPaths } from './view/copies.js'

/** Smaller files are read whole, so that many workloads do not mean many open descriptors. */
const IN_MEMORY_BYTES = 16 * 1024
/** The size of `{}` when serialised. Nothing larger needs reading to see whether it is one. */
const EMPTY_OBJECT_BYTES = 5

/** One trial's values. They stay readable after its folder has been removed, until `close`. */
export class ReturnedValues {
  readonly #adapter: RuntimeAdapter
  readonly #files = new Map<Who, Buffer | number>()
  readonly #byCall = new Map<string, { who: Who; call: Returned }>()

  constructor(folder: string, seen: Observations) {
    this.#adapter = seen.adapter
    for (const { who, returned } of seen.participants.values()) {
      if (!returned.some(({ value }) => value !== null)) continue
      const file = openSync(join(folder, valuesFile(who)), 'r')
      const isSmall = fstatSync(file).size <= IN_MEMORY_BYTES
      this.#files.set(who, isSmall ? readFileSync(file) : file)
      if (isSmall) closeSync(file)
      for (const call of returned) this.#byCall.set(`${call.worker}/${call.iteration}`, { who, call })
    }
  }

  read(who: Who, { value }: Returned): Buffer | null {
    const file = this.#files.get(who)
    if (value === null || file === undefined) return null
    const [offset, length] = value
    if (typeof file !== 'number') return file.subarray(offset, offset + length)
    const bytes = Buffer.alloc(length)
    readSync(file, bytes, 0, length, offset)
    return bytes
  }

  *differencesOf(
    one: Participant,
    baseline: ReturnedValues,
    tolerance: number | null,
    varying?: Varying,
  ): Generator<CallDifference, void> {
    const parse = (bytes: Buffer): unknown => withRealPaths(this.#adapter.deserialize(bytes))
    const made = new Set<string>()
    for (const returned of one.returned) {
      const call = `${returned.worker}/${returned.iteration}`
      const isRepeat = made.has(call)
      made.add(call)
      const twin = baseline.#byCall.get(call)
      const [actual, expected] = [this.read(one.who, returned), twin && baseline.read(twin.who, twin.call)]
      if (actual && expected?.equals(actual)) continue
      const mismatches =
        actual && expected
          ? findMismatches(parse(actual), parse(expected), tolerance, (part) => varying?.has(part, isRepeat) ?? false)
          : [{ part: 'value', describe: () => 'its value was not recorded' }]
      for (const { part, describe } of mismatches)
        yield { part, call, isRepeat, describe: () => `call ${returned.iteration}: ${describe()}` }
    }
  }

  /** If so, comparing them shows nothing: an addon's wrapped object usually clones as `{}`, whatever it holds. */
  areAllEmptyObjects(): boolean {
    return [...this.#byCall.values()].every(({ who, call }) => {
      const bytes = (call.value?.[1] ?? 0) <= EMPTY_OBJECT_BYTES ? this.read(who, call) : null
      return bytes !== null && isDeepStrictEqual(this.#adapter.deserialize(bytes), {})
    })
  }

  close(): void {
    for (const file of this.#files.values()) if (typeof file === 'number') closeSync(file)
    this.#files.clear()
  }
}
