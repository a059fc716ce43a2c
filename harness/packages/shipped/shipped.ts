// The workloads that come with isomatrix, for packages whose users have written none.

import { readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import { NoLinksError } from '../../diagnose/reproduce/file-tree.js'
import { distFile } from '../../host/paths.js'
import { readManifest } from '../../installed/manifest.js'
import type { Cell } from '../../model/cell.js'
import type { Notice } from '../../model/notices.js'
import { SHIPPED, type Target } from '../../model/target.js'
import { cacheFolderWith, cachePath } from '../registry/cache.js'
import { SHIPPED_VERSIONS, workloadFileOf } from './table.js'

/** `misfit` is a sentence for the user. It is null if the package has no shipped workload at all. */
export type Shipped = { file: string; misfit?: undefined } | { file: null; misfit: string | null }

export const NO_SHIPPED: Shipped = { file: null, misfit: null }

export function shippedFor(name: string, version: string | null): Shipped {
  const range = Object.hasOwn(SHIPPED_VERSIONS, name) ? SHIPPED_VERSIONS[name] : undefined
  if (range === undefined) return NO_SHIPPED
  if (version !== null && satisfies(version, range, { includePrerelease: true }))
    return { file: distFile(`workloads/${workloadFileOf(name)}`) }
  const found = version ?? 'a copy without a version'
  return { file: null, misfit: `The built-in workload for ${name} fits ${range}, not ${found}, so it was not run.` }
}

/** The target's shipped workload, in a folder where the package's name stands for the very copy that is checked. */
export async function writeShippedWorkload({ folder, version }: Target): Promise<Shipped> {
  // A package may be installed under an alias, so the name comes from its own package.json.
  const name = folder === null ? undefined : readManifest(folder).name
  if (folder === null || name === undefined) return NO_SHIPPED
  const shipped = shippedFor(name, version)
  if (shipped.file === null) return shipped
  const file = `${SHIPPED}.cjs`
  const tree = {
    'package.json': '{}',
    [file]: readFileSync(shipped.file, 'utf8'),
    [`node_modules/${name}`]: { link: folder },
  }
  try {
    return { file: join(await cacheFolderWith(tree), file) }
  } catch (error) {
    if (!(error instanceof NoLinksError)) throw error
    const advice = 'Set ISOMATRIX_CACHE to a folder on an NTFS drive.'
    return {
      file: null,
      misfit: `The built-in workload for ${name} was not run: it needs a junction in the cache. ${advice}`,
    }
  }
}

/** Tells the user that calls which they did not write were made, or why they were not. */
export function shippedNotices({ file, misfit }: Shipped, cells: Cell[]): Notice[] {
  if (misfit) return [misfit]
  if (file === null || !cells.some(({ workload }) => workload.file === file)) return []
  return [{ code: 'shipped-calls', data: { file } }]
}

/** A user's own workload may have the same name, but does not lie in the cache. */
export function isShipped({ workload }: Cell): boolean {
  return workload.name === SHIPPED && basename(dirname(dirname(workload.file))) === basename(cachePath('targets'))
}
