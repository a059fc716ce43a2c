// The values that a trial returned stay on disk, and are read one at a time: a run's values need not fit in memory.
import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { deserialize } from 'node:v8'
import { valuesFile, type Who } from '../cell/protocol.js'
import { findDifference } from '../verdict/compare.js'
import type { Observations, Participant, Returned } from '../verdict/observations.js'

/** Smaller files are read whole, so that many workloads do not mean many open descriptors. */
const IN_MEMORY_BYTES = 16 * 1024
const EMPTY_OBJECT_BYTES = 5

/** One trial's values. They stay readable after its folder has been removed, until `close`. */
export class Values {
  readonly #files = new Map<Who, Buffer | number>()
  readonly #byCall = new Map<string, { who: Who; call: Returned }>()

  constructor(folder: string, seen: Observations) {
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

  /** The first of a participant's values that differs from what the same call returned in `baseline`. */
  firstDifference(one: Participant, baseline: Values, tolerance: number | null): string | null {
    for (const call of one.returned) {
      const twin = baseline.#byCall.get(`${call.worker}/${call.iteration}`)
      const [actual, expected] = [this.read(one.who, call), twin && baseline.read(twin.who, twin.call)]
      const difference = !actual || !expected ? 'its value was not recorded' : compareBytes(actual, expected, tolerance)
      if (difference) return `call ${call.iteration}: ${difference}`
    }
    return null
  }

  /** An object that an addon has wrapped usually clones as `{}`, whatever it holds. */
  areAllEmptyObjects(): boolean {
    return [...this.#byCall.values()].every(({ who, call }) => {
      const bytes = (call.value?.[1] ?? 0) <= EMPTY_OBJECT_BYTES ? this.read(who, call) : null
      return bytes !== null && isDeepStrictEqual(decode(bytes), {})
    })
  }

  close(): void {
    for (const file of this.#files.values()) if (typeof file === 'number') closeSync(file)
    this.#files.clear()
  }
}

function compareBytes(actual: Buffer, expected: Buffer, tolerance: number | null): string | null {
  return actual.equals(expected) ? null : findDifference(decode(actual), decode(expected), tolerance)
}

/** A newer Node writes a newer version number in the second byte, and the same encoding for all common values. */
export function decode(bytes: Buffer): unknown {
  try {
    return deserialize(bytes)
  } catch {
    const header = process.getBuiltinModule('node:v8').serialize(null).subarray(0, 2)
    return deserialize(Buffer.concat([header, bytes.subarray(2)]))
  }
}
