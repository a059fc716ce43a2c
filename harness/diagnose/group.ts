// Gathers the occurrences that are one bug.
import { groupBy } from '../model/collections.js'
import { NEEDS } from '../model/finding.js'
import type { Occurrence } from '../record/fault-log.js'
import { type Facts, isHang, needOf } from '../verdict/facts.js'
import { mayFollowMisuse } from '../verdict/signature.js'
import type { Experiment } from './experiments.js'

export interface Bug {
  signature: string
  /** The clearest first. */
  occurrences: [Occurrence, ...Occurrence[]]
  /** The broken rule of Node-API that lies behind them, if the watcher saw one. */
  misuse: Facts | null
}

/** One for each signature. Those that one misused handle lies behind are one bug, with the misuse's signature. */
export async function bugsIn(all: Occurrence[], experiment: Experiment): Promise<Bug[]> {
  const bugs: Bug[] = []
  for (const [signature, occurrences] of groupBy(all.toSorted(clearestFirst), ({ facts }) => facts.fault.signature)) {
    const seen = occurrences.find(({ facts }) => facts.fault.misuse)?.facts
    const [clearest] = occurrences
    const misuse = seen ?? ((await isRace(clearest, all, experiment)) ? null : await misuseBehind(clearest, experiment))
    const same = misuse && bugs.find((bug) => bug.misuse && isOneMisuse(bug.misuse, misuse))
    if (same) same.occurrences.push(...occurrences)
    else bugs.push({ signature: misuse?.fault.signature ?? signature, occurrences, misuse })
  }
  return bugs
}

function isOneMisuse({ fault: one }: Facts, { fault: other }: Facts): boolean {
  const [made, otherMade] = [one, other].map(
    ({ misuse }) => misuse?.made.place && `${misuse.kind} ${misuse.made.place}`,
  )
  return one.signature === other.signature || (Boolean(made) && made === otherMade)
}

/** What only threads in a tight loop bring out is a race. A misuse that the watcher sees there is one more of its effects. */
async function isRace(occurrence: Occurrence, all: Occurrence[], experiment: Experiment): Promise<boolean> {
  const isTight = ({ facts }: Occurrence): boolean => facts.setup.pressure === 'tight-loop'
  const related = all.filter(
    ({ cell, facts }) =>
      cell.backend.name === occurrence.cell.backend.name && (facts.fault.misuse || mayFollowMisuse(facts)),
  )
  if (!isTight(occurrence) || !related.every(isTight)) return false
  return !(await experiment(occurrence, 'one-worker'))?.fault
}

/** Runs the cell under the watcher. The fault is a misuse's effect only if it then shows as nothing but that. */
async function misuseBehind(occurrence: Occurrence, experiment: Experiment): Promise<Facts | null> {
  const { facts } = occurrence
  const { fault, addon, loaded } = facts
  const isNative =
    fault.outcome === 'crashed' || (isHang(fault) && Boolean(addon?.called.some(({ origin }) => origin === 'runtime')))
  if (!isNative || !loaded?.length || !mayFollowMisuse(facts)) return null
  const { faults = [] } = (await experiment(occurrence, 'rules')) ?? {}
  return faults.find((one) => one.fault.misuse && (!addon || one.addon?.binary === addon.binary)) ?? null
}

/** The most easily met, then one whose failed call is known, the most frequent, and the one with the fewest calls. */
function clearestFirst(a: Occurrence, b: Occurrence): number {
  const ranks = ({ facts, trials, cell }: Occurrence): number[] => [
    Number(facts.fault.outcome === 'exited'),
    Number(facts.fault.report?.sanitizer !== 'heap'),
    Number(facts.fault.suspected === true),
    Math.max(1, NEEDS.indexOf(needOf(facts))),
    Number(facts.fault.inBaseline === true),
    Number(!facts.stop?.failedCall),
    -trials.length / Math.min(cell.repeat, (trials.toSorted((x, y) => x - y).at(-1) ?? 0) + 1),
    Number(cell.workload.name !== 'load'),
  ]
  const other = ranks(b)
  return (
    ranks(a)
      .map((rank, index) => rank - (other[index] as number))
      .find((difference) => difference !== 0) ?? 0
  )
}
