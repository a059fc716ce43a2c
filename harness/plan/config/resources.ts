import type { CellResources, Range } from '../../model/cell.js'
import type { ResourcesConfig } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { MAX } from './defaults.js'
import { parseBytes, parseInteger, parseNumber } from './units.js'

type Amount = string | number

/** The resources that are stated, as ranges. `whereOf` names the flag or key of each, for errors. */
export function resolveResources(config: ResourcesConfig | undefined, whereOf: (key: string) => string): CellResources {
  const { cores, memory, load } = config ?? {}
  const parseCores = (value: Amount, where: string) => parseInteger(value, where, 1, MAX.cores)
  return {
    ...(cores !== undefined && { cores: rangeOf(cores, whereOf('cores'), parseCores) }),
    ...(memory !== undefined && { memory: rangeOf(memory, whereOf('memory'), parseBytes) }),
    ...(load !== undefined && { load: parseNumber(load, whereOf('load'), 0, 1) }),
  }
}

function rangeOf(
  value: Amount | { min: Amount; max: Amount },
  where: string,
  parse: (value: Amount, where: string) => number,
): Range {
  const { min, max } = typeof value === 'object' ? value : boundsOf(value)
  const range = { min: parse(min, where), max: parse(max, where) }
  if (range.min > range.max)
    throw new UsageError(`The minimum ${min} is above the maximum ${max} in ${where}. Swap them.`)
  return range
}

/** One amount, or two as in `2-4`. */
function boundsOf(value: Amount): { min: Amount; max: Amount } {
  const [, min = value, max = value] = /^([^-]+)-([^-]+)$/.exec(String(value)) ?? []
  return { min, max }
}
