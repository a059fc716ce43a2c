import leven from 'leven'
import { listOf } from '../../model/collections.js'
import { UsageError } from '../../model/errors.js'

const MAX_NAMES_LISTED = 20

/** The names in `a, b`, without the spaces around them. */
export function splitNames(text: string): string[] {
  return text
    .split(',')
    .map((name) => name.trim())
    .filter((name) => name !== '')
}

/** The known name that `name` spells, in any letter case. */
export function findName<T extends string>(name: string, known: readonly T[]): T | undefined {
  const folded = fold(name)
  return known.find((candidate) => fold(candidate) === folded)
}

/** Like `findName`, but an unknown name is a usage error. `noun` is such as `mode`, `where` such as `--mode`. */
export function matchName<T extends string>(name: string, known: readonly T[], noun: string, where: string): T {
  const found = findName(name, known)
  if (found === undefined) throw new UsageError(describeUnknown(name, known, noun, where))
  return found
}

/** Like `matchName` for each name, without repeats. */
export function matchNames<T extends string>(
  names: string | string[],
  known: readonly T[],
  noun: string,
  where: string,
): T[] {
  return [...new Set(listOf(names).map((name) => matchName(name, known, noun, where)))]
}

export function describeUnknown(name: string, known: readonly string[], noun: string, where: string): string {
  const closest = closestName(name, known)
  const guess = closest === undefined ? '' : ` Did you mean ${JSON.stringify(closest)}?`
  const rest = known.length > MAX_NAMES_LISTED ? `, and ${known.length - MAX_NAMES_LISTED} more` : ''
  const plural = `${noun.charAt(0).toUpperCase()}${noun.slice(1)}s`
  const listed = known.slice(0, MAX_NAMES_LISTED).join(', ')
  return `Unknown ${noun} ${JSON.stringify(name)} in ${where}.${guess} ${plural}: ${listed}${rest}.`
}

/** A misspelt key would otherwise be a setting that silently does nothing. */
export function checkKeys(object: object, known: string[], where: string): void {
  const unknown = Object.keys(object).find((key) => !known.includes(key))
  if (unknown !== undefined) throw new UsageError(describeUnknown(unknown, known, 'key', where))
}

/** Refuses names that could not be told apart in a cell's id or in a filter. `source` says where each came from. */
export function checkNames(entries: { name: string; source: string }[], noun: string): void {
  const seen = new Map<string, string>()
  for (const { name, source } of entries) {
    const quoted = JSON.stringify(name)
    if (name.trim() === '' || /[/@,]/.test(name)) {
      throw new UsageError(
        `Bad ${noun} name ${quoted} (${source}): a name cannot be blank or contain "/", "@" or ",". Rename it.`,
      )
    }
    const earlier = seen.get(fold(name))
    if (earlier !== undefined) {
      throw new UsageError(
        `Duplicate ${noun} name ${quoted} (${earlier} and ${source}). Rename one, or name them in a config file.`,
      )
    }
    seen.set(fold(name), source)
  }
}

function fold(name: string): string {
  return name.trim().normalize('NFC').toLowerCase()
}

function closestName(name: string, known: readonly string[]): string | undefined {
  const folded = fold(name)
  let best: string | undefined
  let bestDistance = Math.max(2, Math.floor(folded.length / 3)) + 1
  for (const candidate of known) {
    const distance = leven(folded, fold(candidate))
    if (distance < bestDistance && distance < candidate.length) [best, bestDistance] = [candidate, distance]
  }
  return best
}
