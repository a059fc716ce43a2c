import { groupBy } from '../model/collections.js'
import { type Finding, NEEDS, STANDINGS } from '../model/finding.js'

/** What fails the run comes first, then crashes and hangs before failed tests, the most easily met, and the explained. */
export function byUrgency(findings: Finding[]): Finding[] {
  const rank = ({ standing, outcome, needs, cause }: Finding): number =>
    100 * STANDINGS.indexOf(standing) +
    50 * Number(outcome === 'exited' || outcome === null) +
    2 * Math.max(1, NEEDS.indexOf(needs)) +
    Number(cause === null)
  return findings.toSorted((a, b) => rank(a) - rank(b) || b.count - a.count)
}

/** Joins the findings of different cells, as of two shards, where they have one signature. */
export function joinFindings(findings: Finding[]): Finding[] {
  const joined = [...groupBy(byUrgency(findings), ({ signature }) => signature).values()].map((same) => ({
    ...same[0],
    symptoms: [...new Set(same.flatMap(({ symptoms }) => symptoms))],
    count: same.reduce((sum, { count }) => sum + count, 0),
    cells: [...new Set(same.flatMap(({ cells }) => cells))],
    counts: Object.assign({}, ...same.map(({ counts }) => counts)),
  }))
  return byUrgency(joined)
}
