import { constants } from 'node:buffer'
import { totalmem } from 'node:os'
import { inspect } from 'node:util'
import { UsageError } from '../model/errors.js'
import type { Region } from './protocol.js'
import { ARRAY_TYPES, type SharedSource } from './types.js'

/** A mapping must start on a page, and this is a multiple of every page size. The gaps take no memory. */
const ALIGNMENT = 65_536
const TYPE_NAMES = Object.keys(ARRAY_TYPES) as Region['type'][]

/** Where each array goes. Refuses what is no array, and what cannot fit. */
export function layOut(sources: Record<string, SharedSource>): Region[] {
  if (typeof sources !== 'object' || sources === null || Array.isArray(sources) || ArrayBuffer.isView(sources)) {
    throw new UsageError('mapReduce: `shared` must hold typed arrays by name, such as { data: new Float64Array(8) }.')
  }
  let offset = 0
  const regions = Object.entries(sources).map(([name, source]) => {
    const region = { name, offset, ...measure(name, source) }
    offset += Math.ceil(region.bytes / ALIGNMENT) * ALIGNMENT
    return region
  })
  // The kernel hands out pages on first use: without this check, too much would end in an out-of-memory kill.
  const limit = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY)
  if (offset > limit) {
    throw new UsageError(`mapReduce: the shared arrays need ${offset} bytes, and this process can have ${limit}.`)
  }
  return regions
}

function measure(name: string, source: SharedSource): Pick<Region, 'type' | 'bytes'> {
  const typeName = ArrayBuffer.isView(source) ? source[Symbol.toStringTag] : source?.type?.name
  const type = TYPE_NAMES.find((known) => known === typeName)
  if (type === undefined || !Number.isSafeInteger(source.length) || source.length < 0) {
    const got = inspect(source, { maxArrayLength: 3, maxStringLength: 40, breakLength: Number.POSITIVE_INFINITY })
    throw new UsageError(
      `mapReduce: shared.${name} must be a typed array, or such as { type: Float64Array, length: 8 }. Got ${got}.`,
    )
  }
  const bytes = source.length * ARRAY_TYPES[type].BYTES_PER_ELEMENT
  if (bytes > constants.MAX_LENGTH) {
    throw new UsageError(
      `mapReduce: shared.${name} needs ${bytes} bytes, and this Node allows ${constants.MAX_LENGTH} in one array. Split it.`,
    )
  }
  return { type, bytes }
}
