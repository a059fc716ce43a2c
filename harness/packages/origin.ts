// Where a target came from, so that advice and suggested commands fit it.
import { sep } from 'node:path'
import type { Cell } from '../model/cell.js'
import { findPackage, parsePackage, readManifest, type Target } from './target.js'

/** Whether a real path is the user's own code, such as a workspace package, and not something that was installed. */
export function isOwnCode(path: string): boolean {
  return !path.split(sep).includes('node_modules')
}

/** What to give `npm install` to get the package in `folder` under this name. */
export function installSpec(name: string, folder: string): string {
  const { name: published = name, version } = readManifest(folder)
  // In a registry, the name of the user's own package may be a stranger's.
  if (isOwnCode(folder) || version === undefined) return `${name}@file:${folder}`
  return published === name ? `${name}@${version}` : `${name}@npm:${published}@${version}`
}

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
    ...(sanitizer === null ? [] : ['--sanitizer', sanitizer]),
  ]
}
