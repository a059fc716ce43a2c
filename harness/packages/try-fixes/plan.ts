// Which kinds of fix are tried for a finding, and in what order.
import type { Finding } from '../../model/finding.js'
import type { Bench } from './bench.js'
import { tryNodes } from './nodes.js'
import { settingsFor } from './settings.js'
import { type Dependency, dependencyOf } from './swap.js'
import { publishedFor, tryFreshInstall, tryVersions } from './versions.js'

/** Each may cost a search of its versions. */
const MOST_SUSPECTS = 3

interface Stage {
  title: string
  /** It is left out if an earlier stage has found a cure. */
  isFallback: boolean
  run(): Promise<void>
}

export async function runPlan(bench: Bench): Promise<void> {
  const stages = planFor(bench)
  const titles = stages.map(({ title, isFallback }, index) =>
    isFallback && index > 0 ? `${title}, if need be` : title,
  )
  bench.session.say(`Plan: ${titles.join('; ') || 'no fix suits it'}`)
  for (const { isFallback, run } of stages) if (!isFallback || bench.cures.length === 0) await run()
}

/** Settings come first: they need no download, and their runs show how many tests a whole run has. */
function planFor(bench: Bench): Stage[] {
  const { culprit, blame, cause, fixes, outcome } = bench.finding
  // No other copy of a package reaches a bundle, which the command need not build again.
  if (isBundled(bench.finding)) return []
  const dependency = dependencyOf(culprit, bench.folder)
  const settings = settingsFor(bench, dependency).flatMap((ways): Stage[] => {
    const run = async (): Promise<void> => {
      for (const way of ways) if (await bench.attempt(way)) return
    }
    return ways[0] ? [{ title: ways[0].title, isFallback: false, run }] : []
  })
  const suspectsNode =
    blame.on === 'runtime' || cause?.code === 'runtime-bug' || fixes.some(({ node }) => node !== undefined)
  const { fresh, versions } = copiesOf(bench, dependency, suspectsNode)
  const suspects = culprit === null && blame.suspects.length <= MOST_SUSPECTS ? blame.suspects : []
  for (const one of suspects.flatMap((suspect) => dependencyOf(suspect, bench.folder) ?? []))
    versions.push(...copiesOf(bench, one, suspectsNode || versions.length > 0).versions)
  const nodes = { title: 'other versions of Node', isFallback: !suspectsNode, run: () => tryNodes(bench) }
  if (suspectsNode) return [...settings, ...fresh, nodes, ...versions]
  // A load that failed for some other reason would fail on any Node.
  return [...settings, ...fresh, ...versions, ...(outcome === null ? [] : [nodes])]
}

const isBundled = ({ example }: Finding): boolean =>
  example.faults.some(({ load }) => load?.problem.code === 'missing-binary' && load.problem.bundle !== undefined)

function copiesOf(
  bench: Bench,
  dependency: Dependency | null,
  comesLater: boolean,
): Record<'fresh' | 'versions', Stage[]> {
  const install = bench.finding.fixes.find(({ reinstalls }) => reinstalls)
  if (dependency === null) {
    if (install) bench.skip('install', 'a fresh install or build', 'Only a package from a registry can be swapped in')
    return { fresh: [], versions: [] }
  }
  let asked: Promise<string[] | null> | undefined
  const stage = (title: string, isFallback: boolean, work: (published: string[]) => Promise<void>): Stage[] => {
    const run = async (): Promise<void> => {
      asked ??= publishedFor(bench, dependency)
      const published = await asked
      if (published) await work(published)
    }
    return [{ title, isFallback, run }]
  }
  const isFallback = comesLater || install !== undefined
  return {
    fresh: install ? stage('a fresh install', false, () => tryFreshInstall(bench, dependency, install)) : [],
    versions: stage(`other versions of ${dependency.name}`, isFallback, (all) => tryVersions(bench, dependency, all)),
  }
}
