// A race corrupts memory, so it shows in another place each time.
import type { Facts } from '../verdict/facts.js'
import { looksCorrupt } from './corruption.js'
import type { Experiment } from './experiments.js'
import type { Bug } from './group.js'

export const spins = ({ fault, stack }: Facts): boolean =>
  fault.outcome === 'timed-out' && stack?.activity === 'running'

/** The binary whose race this crash or spin of a tight loop may be. Null for any other fault. */
export function racingBinary(facts: Facts): string | null {
  const { fault, addon, loaded, setup } = facts
  if (setup.pressure !== 'tight-loop' || fault.phase !== 'call' || fault.report) return null
  if (!spins(facts) && !(fault.outcome === 'crashed' && looksCorrupt(facts))) return null
  // V8 may be the first to meet the corrupt memory.
  return addon?.binary ?? (fault.signal === 'SIGSEGV' && loaded?.length === 1 ? (loaded[0] as string) : null)
}

/** Makes one bug of a workload's crashes in one binary, if each was shown to need several threads in a tight loop. */
export async function withRacesJoined(bugs: Bug[], experiment: Experiment): Promise<Bug[]> {
  const joined = new Map<Bug | string, Bug>()
  for (const bug of bugs) {
    const key = (await raceBehind(bug, experiment)) ?? bug
    const first = joined.get(key)
    joined.set(key, first ? { ...first, occurrences: [...first.occurrences, ...bug.occurrences] } : bug)
  }
  return [...joined.values()]
}

async function raceBehind({ occurrences, misuse }: Bug, experiment: Experiment): Promise<string | null> {
  const [first] = occurrences
  const binary = racingBinary(first.facts)
  if (misuse || binary === null || occurrences.some(({ facts }) => racingBinary(facts) !== binary)) return null
  return (await experiment(first, 'one-worker'))?.fault === null ? `${first.cell.workload.name} ${binary}` : null
}
