// The sources that a project gives a package besides its dependents' own ranges.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { orElse } from '../../host/or-else.js'
import { upwardsFrom } from '../../host/paths.js'
import { manifestOrEmpty } from '../../installed/manifest.js'
import { NPM_RECORD, sourceInLockfile } from '../../installed/package-manager.js'
import { parseYaml } from './sources.js'

/** Its overrides and resolutions for any manager, and a source other than a tarball that npm recorded for `folder`. */
export async function otherSpecsOf(name: string, folder: string | undefined, cwd: string): Promise<string[]> {
  const specsAt = async (root: string): Promise<string[]> => {
    const { overrides, resolutions, pnpm } = Object(manifestOrEmpty(root))
    const text = orElse('', () => readFileSync(join(root, 'pnpm-workspace.yaml'), 'utf8'))
    const workspace = await parseYaml<{ overrides: unknown }>(text).catch(() => ({ overrides: null }))
    const tables = [overrides, resolutions, pnpm?.overrides, workspace.overrides]
    return [...tables.flatMap((table) => specsIn(table, name)), ...(folder ? recordedByNpm(root, folder) : [])]
  }
  return (await Promise.all(upwardsFrom(cwd).map(specsAt))).flat()
}

/** A key may be `name`, `name@1`, `parent>name` or `parent/name`. npm nests tables, where `.` is the package itself. */
function specsIn(table: unknown, name: string): string[] {
  if (typeof table !== 'object' || table === null) return []
  return Object.entries(table).flatMap(([key, value]) => {
    const isNamed = `/${key.replaceAll('>', '/')}@`.includes(`/${name}@`)
    const spec = typeof value === 'string' ? value : Object(value)['.']
    return [...(isNamed && typeof spec === 'string' ? [spec] : []), ...specsIn(value, name)]
  })
}

function recordedByNpm(root: string, folder: string): string[] {
  const sources = [NPM_RECORD, 'package-lock.json'].flatMap((file) => sourceInLockfile(file, root, folder) ?? [])
  return sources.filter((source) => !/^https?:/.test(source))
}
