// What a scan says of addons that fail only together.
import { groupBy } from '../../model/collections.js'
import type { Clash, RunResult } from '../../model/result.js'
import { local, said } from './blocks.js'
import { repetition } from './explain.js'
import type { Action } from './scan-table.js'
import { headline } from './status.js'

/** One for each set of packages, whether they clash in one order or in both. */
export function clashActions(run: RunResult): Action[] {
  const bySet = groupBy(run.clashes ?? [], ({ packages }) => packages.map(titleOf).sort().join())
  return [...bySet.values()].flatMap((same) => onClash(same, run))
}

const titleOf = ({ target, version }: Clash['packages'][number]) => `${target} ${version ?? ''}`.trim()

function onClash(same: Clash[], run: RunResult): Action[] {
  const { cell: id, packages, narrowed } = same[0] as Clash
  const cell = run.cells.find((each) => each.id === id)
  if (cell === undefined) return []
  const order = same.length > 1 ? 'in either order' : 'in this order'
  const advice =
    same.length > 1 ? 'Use them in separate processes.' : 'Use them in separate processes, or try the opposite order.'
  const blocks = [
    ...said(headline(cell), 'Seen'),
    ...said(
      narrowed ? advice : 'It did not happen again, so no package could be ruled out.',
      narrowed ? 'Do now' : undefined,
    ),
    ...local(repetition(cell, run)),
  ]
  const subject = packages.map(titleOf).join(' and ')
  return [{ status: 'failed', subject, headline: `each loads alone, but they fail together, ${order}`, blocks }]
}
