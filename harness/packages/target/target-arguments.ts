import { findPackage, parsePackage } from '../../installed/find-package.js'
import { readManifest } from '../../installed/manifest.js'
import type { Cell } from '../../model/cell.js'
import type { Target } from '../../model/target.js'
import type { Scope } from '../check/plan.js'

/** The arguments with which `check` finds and loads the same target again. `typed` is the target as the user wrote it. */
export function targetArguments(typed: string, target: Target, sanitizer: Cell['sanitizer']): string[] {
  const wasFetched = Boolean(parsePackage(typed)?.version)
  const companions = Object.entries(wasFetched ? target.resolveFrom : {}).flatMap(([name, root]) => {
    const folder = name === target.name ? null : findPackage(name, root)
    return folder === null ? [] : ['--with', `${name}@${readManifest(folder).version}`]
  })
  return [
    typed,
    ...(wasFetched && !target.scriptsSkipped ? ['--allow-scripts'] : []),
    ...companions,
    ...(sanitizer === null ? [] : ['--sanitizer', String(sanitizer)]),
  ]
}

/** The flags that choose these cells' runtimes again. */
export function runtimeArguments(cells: Pick<Cell, 'runtime'>[]): string[] {
  const paths = [...new Set(cells.map(({ runtime }) => runtime.path))]
  return paths.every((path) => path === process.execPath) ? [] : paths.flatMap((path) => ['--runtime', path])
}

/** The flags that make the same faults count again. */
export function scopeArguments({ uses, strict }: Scope): string[] {
  return [...(uses ? ['--for', uses.join(',')] : []), ...(strict ? ['--strict'] : [])]
}
