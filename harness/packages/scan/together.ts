// Loads all the addons in one process, and narrows a clash to those that cause it.
import { join } from 'node:path'
import { isFault } from '../../diagnose/evidence.js'
import type { Cell, CellWorkload } from '../../model/cell.js'
import type { Clash, RunResult } from '../../model/result.js'
import { cellsOf } from '../../plan/matrix/build.js'
import { cacheFolderWith } from '../cache.js'
import { isEsModule } from '../load-workload.js'
import type { Loaded, Prepared, ScanSettings } from './prepare.js'
import { TOGETHER } from './subjects.js'

type Member = Prepared & { loaded: Loaded }

export interface Together {
  cell: Cell
  order: Member[]
}

/** A cell for each order and runtime. A package that fails alone is left out, since it would hide any clash. */
export async function planTogether(prepared: Prepared[], settings: ScanSettings): Promise<Together[]> {
  const members = prepared.filter((one): one is Member =>
    Boolean(one.loaded?.loadsCleanly && one.loaded.binariesOfLoad.length),
  )
  if (members.length < 2) return []
  const orders = Object.entries({ forward: members, reverse: members.toReversed() })
  const planned = orders.map(async ([name, order]) =>
    (await cellsLoading(name, order, settings)).map((cell) => ({ order, cell })),
  )
  return (await Promise.all(planned)).flat()
}

/** Leaves out one package after another, and keeps it out if the same fault still comes. */
export async function findClashes(
  together: Together[],
  { cells }: RunResult,
  settings: ScanSettings,
): Promise<Clash[]> {
  const clashes: Clash[] = []
  for (const { cell, order } of together) {
    const result = cells.find(({ id }) => id === cell.id)
    if (result === undefined || !isFault(result)) continue
    const fails = async (members: Member[]): Promise<boolean> => {
      if (settings.runner.signal.aborted) return false
      const [fewer] = (await cellsLoading(cell.workload.name, members, settings)) as [Cell]
      const trial = await settings.runner.run({ ...fewer, runtime: cell.runtime }, 0)
      return trial.outcome === result.outcome && trial.signal === result.signal
    }
    let kept = order
    for (const member of order) {
      const rest = kept.filter((other) => other !== member)
      if (rest.length > 1 && (await fails(rest))) kept = rest
    }
    const packages = kept.map(({ subject }) => ({ target: subject.name, version: subject.version }))
    clashes.push({ cell: cell.id, packages, narrowed: kept.length < order.length || (await fails(kept)) })
  }
  return clashes
}

async function cellsLoading(name: string, members: Member[], { config }: ScanSettings): Promise<Cell[]> {
  const loads = members.map(({ loaded: { target } }) =>
    isEsModule(target.entry)
      ? `await import(pathToFileURL(${JSON.stringify(target.entry)}))`
      : `require(${JSON.stringify(target.entry)})`,
  )
  const source = [
    "import { createRequire } from 'node:module'",
    "import { pathToFileURL } from 'node:url'",
    'const require = createRequire(import.meta.url)',
    ...loads,
    'export default () => {}\n',
  ].join('\n')
  const file = join(await cacheFolderWith({ 'together.mjs': source }), 'together.mjs')
  const workloads = [{ ...(config.workloads[0] as CellWorkload), name, file, compare: false }]
  const backends = config.backends.map((backend) => ({ ...backend, name: TOGETHER }))
  return cellsOf({ ...config, modes: ['serial'], workloads, backends })
}
