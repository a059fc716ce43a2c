// Where runtimes disagree. Reports start with it, since it says whether to look at the code or at the runtime.
import { groupBy } from '../../model/collections.js'
import { someOf } from '../../model/quantities.js'
import type { CellResult, RunResult, ScanEntry } from '../../model/result.js'
import { type Block, said } from './blocks.js'
import { checkTitle } from './check.js'

const MAX_NAMED = 4

export function runtimeDifferences({ cells, scan = [] }: RunResult): Block[] {
  return [...scan.flatMap((entry) => inLoading(entry, cells)), ...inCells(cells)]
}

function inLoading(entry: ScanEntry, cells: CellResult[]): Block[] {
  const refusing = entry.runtimeProblems.map(({ runtime }) => runtime)
  if (refusing.length === 0) return []
  const loading = cells.filter(({ backend, runtime }) => backend === entry.backend && !refusing.includes(runtime))
  const on = [...new Set(loading.map(({ runtime }) => runtime))].join(' and ') || 'another runtime'
  return said(`${checkTitle(entry)} can be loaded on ${on} but not on ${refusing.join(' and ')}.`, 'Runtimes differ')
}

/** A sentence for each way in which cells pass on one runtime and fail on another. */
function inCells(cells: CellResult[]): Block[] {
  const split = [...groupBy(cells, nameOf)].flatMap(([name, twins]) => {
    const passes = twins.filter(({ outcome, ok }) => outcome === 'passed' && ok)
    const failures = twins.filter(isFailure)
    if (passes.length === 0 || failures.length === 0) return []
    return { name, text: `Passes on ${runtimesOf(passes)} but fails on ${runtimesOf(failures)}` }
  })
  return [...groupBy(split, ({ text }) => text)].flatMap(([text, group]) => {
    const names = group.map(({ name }) => name)
    return said(`${text}: ${someOf(names, MAX_NAMED)}.`, 'Runtimes differ')
  })
}

/** A skip, or an error of the harness, says nothing about the code on that runtime. */
const isFailure = ({ ok, outcome }: CellResult): boolean =>
  !ok && outcome !== 'passed' && outcome !== 'skipped' && outcome !== 'harness-error'

const nameOf = ({ backend, mode, workload }: CellResult): string => `${backend}/${mode}/${workload}`

const runtimesOf = (cells: CellResult[]): string => cells.map(({ runtime }) => runtime).join(' and ')
