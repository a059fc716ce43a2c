import { dirname } from 'node:path'
import type { Addition } from '../host/host.js'
import { readLoaderLog, startLoaderLog } from '../host/loader-log.js'
import { manifestOrEmpty, namedPackageAround } from '../installed/manifest.js'
import type { Cell } from '../model/cell.js'
import type { Loads } from '../verdict/loads.js'
import type { Observations } from '../verdict/observations.js'
import { withRealPaths } from './view/copies.js'

const assertsLoads = ({ backend }: Cell): boolean => Boolean(backend.loads?.length || backend.neverLoads?.length)

export function watchLoads(cell: Cell, folder: string): Addition[] {
  return assertsLoads(cell) ? startLoaderLog(folder) : []
}

/** Null if the backend asserts nothing. */
export function gatherLoads(cell: Cell, seen: Observations, folder: string): Loads | null {
  if (!assertsLoads(cell)) return null
  const log = withRealPaths(readLoaderLog(folder))
  const refused = seen.everyone.flatMap(({ loadErrors }) => loadErrors.map(({ file }) => file))
  // The loader also starts a binary that Node then refuses.
  const logged = (log?.binaries ?? []).filter((file) => !refused.includes(file))
  const loaded = [...new Set([...seen.binaries, ...logged])]
  return {
    loaded,
    packages: new Map([...loaded, ...refused].map((file) => [file, packageOf(file)])),
    sawNode: !cell.command || seen.threads.length > 0 || log?.sawNode === true,
    hasLoaderLog: log !== null,
  }
}

function packageOf(file: string): string | null {
  const folder = namedPackageAround(dirname(file))
  return folder === undefined ? null : String(manifestOrEmpty(folder).name)
}
