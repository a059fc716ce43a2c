// Returned values leave the cell as structured clones, in a file for each worker.
import { describeError, giveUp, ownValuesFile, report, writeWhole } from './channel.js'
import { toComparable } from './comparable.js'
import type { CellSpec } from './protocol.js'
import { ON_BUN } from './runtime.js'

const { fstatSync } = process.getBuiltinModule('node:fs')
const serialize: (value: unknown) => Buffer = ON_BUN
  ? require(`${__dirname}/json-value.cjs`).encodeAsJson
  : (value) => process.getBuiltinModule('node:v8').serialize(value)

export class ValueError extends Error {
  override readonly name = 'ValueError'
}

const MAX_LOSSES = 5
const losses = new Set<string>()

function reportLoss(what: string): void {
  const part = what.replace(/\[\d+\]/g, '[]').slice(0, 200)
  if (losses.size >= MAX_LOSSES || losses.has(part)) return
  losses.add(part)
  report({ type: 'uncompared', part })
}

export function encodeValue(spec: CellSpec, value: unknown): Buffer {
  const advice = spec.withArguments ? '.' : ', or set `compare: false`.'
  const onLoss = spec.baseline?.reversed === null ? reportLoss : undefined
  let bytes: Buffer
  try {
    bytes = serialize(spec.withArguments ? value : toComparable(value, onLoss))
  } catch (error) {
    throw new ValueError(
      `The returned value cannot be cloned (${describeError(error).message}). Return plain data${advice}`,
    )
  }
  if (bytes.length <= spec.maxValueBytes) return bytes
  const cap = `${spec.maxValueBytes / 2 ** 20} MiB`
  throw new ValueError(
    `The returned value takes ${bytes.length} bytes, over the cap of ${cap}. Return a digest${advice}`,
  )
}

/** Returns the offset and length. */
export function storeValue(bytes: Buffer): [number, number] {
  try {
    const file = ownValuesFile()
    const offset = fstatSync(file).size
    writeWhole(file, bytes)
    return [offset, bytes.length]
  } catch (error) {
    return giveUp(error)
  }
}
