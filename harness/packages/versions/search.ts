// Which version to test next, and what the tested ones come to. Versions are always listed oldest first.
import type { TestedVersion } from '../../model/versions.js'

export type Verdicts = ReadonlyMap<string, Pick<TestedVersion, 'verdict'>>

/** Where bisection has nothing to go by, versions are sampled until this many have been tried. */
export const MOST_SAMPLES = 12

/** The untried versions between two that were tried. */
interface Gap {
  versions: string[]
  before: TestedVersion['verdict']
  after: TestedVersion['verdict']
}

/** Null once the search is over. Both ends come first, since a fault that was fixed may have come back. */
export function nextVersion(versions: string[], tried: Verdicts): string | null {
  const end = [versions[0], versions.at(-1)].find((version) => version !== undefined && !tried.has(version))
  if (end !== undefined) return end
  const gaps = gapsOf(versions, tried)
  const change = gaps.findLast(({ before, after }) => before !== after)
  if (change) return middleOf(change)

  // A clean version may hide among faulty ones, and a testable one among those that are not.
  const verdicts = versions.flatMap((version) => tried.get(version)?.verdict ?? [])
  const hasClean = verdicts.includes('no-faults-seen')
  const [widest] = gaps
    .filter(({ before }) => before === 'not-tested' || !hasClean)
    .sort((a, b) => b.versions.length - a.versions.length)
  return widest && verdicts.length < MOST_SAMPLES ? middleOf(widest) : null
}

function gapsOf(versions: string[], tried: Verdicts): Gap[] {
  const marks = versions.flatMap((version, index) => {
    const verdict = tried.get(version)?.verdict
    return verdict === undefined ? [] : [{ index, verdict }]
  })
  return marks.flatMap(({ index, verdict }, place) => {
    const next = marks[place + 1]
    if (next === undefined || next.index === index + 1) return []
    return [{ versions: versions.slice(index + 1, next.index), before: verdict, after: next.verdict }]
  })
}

const middleOf = ({ versions }: Gap): string => versions[Math.floor(versions.length / 2)] as string

export interface Turns {
  firstFaulty: string | null
  /** The ends of the latest stretch of clean versions. An earlier stretch would lead its users back into the fault. */
  firstClean: string | null
  lastClean: string | null
}

export function turnsOf(tried: Pick<TestedVersion, 'version' | 'verdict'>[]): Turns {
  const judged = tried.filter(({ verdict }) => verdict !== 'not-tested')
  const last = judged.findLastIndex(({ verdict }) => verdict === 'no-faults-seen')
  const first = judged.findLastIndex(({ verdict }, index) => verdict === 'faults' && index < last) + 1
  return {
    firstFaulty: judged.find(({ verdict }) => verdict === 'faults')?.version ?? null,
    firstClean: last < 0 ? null : (judged[first]?.version ?? null),
    lastClean: judged[last]?.version ?? null,
  }
}
