import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, resolve } from 'node:path'
import { parsePackage } from '../../installed/find-package.js'
import { packageNameOf, readManifest } from '../../installed/manifest.js'
import { UsageError } from '../../model/errors.js'
import type { Target } from '../../model/target.js'

/**
 * Refuses a file of known faults that was recorded for another package, since its faults would excuse this one's.
 * `recorded` and `typed` are targets as users wrote them: a name, name@version, a folder or a `.node` file.
 */
export function checkSameTarget(file: string, recorded: string, typed: string, target: Target): void {
  if (recorded === typed || meansTarget(recorded, target, [process.cwd(), dirname(resolve(file))])) return
  throw new UsageError(
    `Cannot use ${file}, given in --expect: it was recorded for another package, ${JSON.stringify(recorded)}. ` +
      `Record the faults of ${target.name ?? typed} with --record.`,
  )
}

function meansTarget(recorded: string, target: Target, bases: string[]): boolean {
  const name = target.name ?? packageNameOf(target.entry)
  if (name !== undefined && parsePackage(recorded)?.name === name) return true
  if (target.name === null && recorded.endsWith('.node')) return basename(recorded) === basename(target.entry)

  const path = bases.map((base) => resolve(base, recorded)).find((candidate) => existsSync(candidate))
  // A folder that is gone, or on another machine, can be known only by its last part.
  if (path === undefined) {
    const isPath = parsePackage(recorded) === null
    return isPath && [name, target.folder].some((own) => own && basename(own) === basename(recorded))
  }
  if (realpathSync(path) === target.folder) return true
  return name !== undefined && name === (path.endsWith('.node') ? packageNameOf(path) : nameIn(path))
}

function nameIn(folder: string): string | undefined {
  return existsSync(resolve(folder, 'package.json')) ? readManifest(folder).name : undefined
}
