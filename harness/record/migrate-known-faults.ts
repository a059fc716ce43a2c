// Turns the files of known faults that have no signatures into today's: two formats of `check`, and one of `scan`.
import { existsSync } from 'node:fs'
import { basename, dirname, resolve } from 'node:path'
import { manifestOrEmpty } from '../installed/manifest.js'
import { ownerOf } from '../installed/owner.js'
import type { KnownFault } from '../model/finding.js'

type OldFault = NonNullable<KnownFault['was']> & { condition?: KnownFault['needs']; reason?: string }

/** Anything else is given back as it is, for the reader to judge. */
export function migrateKnownFaults(json: unknown, file: string): unknown {
  const { format, formatVersion = 1, target, faults, packages, clashes } = Object(json)
  if (format === 'isomatrix-scan' && formatVersion === 1) {
    const entries = Object.entries<{ faults: unknown }>(Object(packages))
    return {
      formatVersion: 3,
      faults: entries.flatMap(([key, entry]) => migrated(entry?.faults, withoutVersion(key))),
      clashes,
    }
  }
  if (typeof target !== 'string' || formatVersion > 2) return json
  return { formatVersion: 3, faults: migrated(faults, packageNamed(target, file), /^[^/]*\//) }
}

function migrated(faults: unknown, name: string | undefined, backend = /^$/): unknown {
  if (!Array.isArray(faults)) return faults
  return faults.map((fault) => {
    const { cell, condition, reason, ...ending }: OldFault = Object(fault)
    const was = { cell: typeof cell === 'string' ? cell.replace(backend, '') : cell, ...ending }
    return { package: name, needs: condition, cause: reason, was }
  })
}

/** The target was stored as it was typed: a name, perhaps with a version or a subpath, a folder or a binary. */
function packageNamed(target: string, file: string): string | undefined {
  const isPath = /^(\.|\/|\w:)|\.node$/.test(target)
  if (!isPath) return /^(?:@[^/]+\/)?[^/@]+/.exec(target)?.[0]
  const path = [process.cwd(), dirname(resolve(file))].map((base) => resolve(base, target)).find(existsSync)
  // A path that is gone, or on another machine, says nothing of the package.
  if (path === undefined) return undefined
  return target.endsWith('.node') ? ownerOf(path).package : (manifestOrEmpty(path).name ?? basename(path))
}

const withoutVersion = (key: string): string => key.replace(/(?<=.)@.*/, '')
