// A finding, as it stands after its fixes were tried.
import { workaroundIn } from '../../diagnose/finding.js'
import type { Finding, Fix } from '../../model/finding.js'
import type { FixSearch } from '../../model/fix-search.js'
import { loadedIn } from '../../verdict/facts.js'
import type { Bench, TriedCandidate } from './bench.js'
import type { CommandRun } from './judge.js'

/** What ends the fault for good comes before what goes round it. */
const BEST_FIRST: Fix['kind'][] = ['install', 'upgrade', 'runtime', 'setting', 'code']

export function concluded(bench: Bench, ending: Pick<FixSearch, 'stopped' | 'testFiles'>): Finding {
  const { finding, rate, cures } = bench
  const verdictOf = (attempt: TriedCandidate) => bench.outcomeOf(attempt).verdict
  const hiding = bench.attempts.filter((attempt) => verdictOf(attempt) === 'hides')
  const judged = bench.attempts.filter((attempt) => !['not-tried', 'too-few-runs'].includes(verdictOf(attempt)))
  const untried = finding.fixes.filter((fix) => !judged.some((attempt) => standsFor(attempt, fix)))
  const best = cures.toSorted((a, b) => BEST_FIRST.indexOf(a.fix.kind) - BEST_FIRST.indexOf(b.fix.kind))
  // Beside a cure, only a change to the code is still worth a guess.
  const rest = cures.length > 0 ? untried.filter(({ kind }) => kind === 'code') : untried
  const fixes = [...[...best, ...hiding].map(shown), ...rest]

  const attempts = bench.attempts.map((attempt) => ({
    ...bench.outcomeOf(attempt),
    ...([...cures, ...hiding].includes(attempt) && { detail: cautionFor(attempt, bench) }),
  }))
  const fixSearch = { rate, needed: rate.failed > 0 ? bench.needed : null, attempts, ...ending, bugReport: null }
  const proof = runtimeProof(bench)
  const blame = proof ? { on: 'runtime' as const, reason: `Node is at fault. ${proof}`, suspects: [] } : finding.blame
  const cause = finding.cause && {
    ...finding.cause,
    ...(proof && { suspected: false, evidence: `${finding.cause.evidence} ${proof}` }),
    workaround: workaroundIn(fixes, finding.cause.remedy),
  }
  return { ...finding, fixes, cause, blame, fixSearch, next: cures.length > 0 ? null : finding.next }
}

/** Whether the attempt has tested this advice. */
function standsFor({ fix: tried, answers }: TriedCandidate, advice: Fix): boolean {
  if (answers) return answers === advice
  if (tried.kind === 'upgrade') return advice.kind === 'upgrade'
  if (tried.env) return Object.keys(tried.env).join() === Object.keys(advice.env ?? {}).join()
  if (tried.runnerFlag) return tried.runnerFlag === advice.runnerFlag
  return tried.text === advice.text || (tried.change !== undefined && tried.change === advice.change)
}

const shown = ({ fix, runs }: TriedCandidate): Fix => ({
  ...fix,
  tried: { failed: 0, of: runs.length },
  confirmed: true,
})

/** What a reader should know of a fix that works. */
function cautionFor({ fix, runs, goesBack }: TriedCandidate, { finding, baseline, mayMove }: Bench): string | null {
  const fewest = (some: CommandRun[]): number => Math.min(...some.map(({ trial }) => loadedIn(trial).length))
  if (runs.some(({ trial }) => trial.outcome !== 'passed'))
    return 'The command still fails for other reasons, as it did before'
  const losesBinary = fix.kind !== 'setting' && finding.outcome !== null && fewest(runs) < fewest(baseline.runs)
  if (losesBinary) return 'It loads fewer native binaries than before'
  if (mayMove && fix.kind === 'upgrade')
    return 'The crash may depend on where things lie in memory, so it may only have moved. Try it after a real install'
  return goesBack ? 'It is older, so it lacks whatever was mended since' : null
}

/** Node is at fault if the very same binaries are clean on another. */
function runtimeProof({ finding: { cause, example }, cures }: Bench): string | null {
  const binaries = example.scene?.binaries ?? []
  const proof = cures.find(
    ({ fix, runs }) =>
      fix.kind === 'runtime' && runs.every(({ trial }) => binaries.every((file) => loadedIn(trial).includes(file))),
  )
  if (cause?.code !== 'runtime-bug' || proof === undefined) return null
  const what = binaries.length > 0 ? 'The same binaries pass' : 'The command passes'
  return `${what} ${proof.runs.length} runs on ${proof.title}.`
}
