// Reads an install of Yarn's Plug'n'Play from its data, without running `.pnp.cjs`.
import { existsSync, readFileSync } from 'node:fs'
import { join, resolve, sep } from 'node:path'
import { unzipSync } from 'fflate'
import type { Manifest } from '../../installed/manifest.js'
import { messageOf, UsageError } from '../../model/errors.js'
import { type Contents, contentsAt, manifestAt, type OnUnreadable, type ScanLayout } from './layout.js'

/** A reference, or a name and a reference for an alias, or null for a peer that nobody provides. */
type PnpReference = string | [string, string] | null
type Registry = [
  string | null,
  [string | null, { packageLocation: string; packageDependencies: [string, PnpReference][] }][],
][]

const IN_ARCHIVE = /^(.*?\.zip)[\\/](node_modules[\\/].*)$/

export function pnpLayout(root: string, onUnreadable: OnUnreadable): ScanLayout {
  const packages = readRegistry(root).flatMap(([name, versions]) =>
    versions.map(([reference, { packageLocation, packageDependencies }]) => ({
      key: `${name} ${reference}`,
      folder: withoutVirtual(resolve(root, packageLocation)),
      packageDependencies,
    })),
  )
  const folders = new Map(packages.map(({ key, folder }) => [key, folder]))
  const edges = new Map<string, string | undefined>()
  for (const { folder, packageDependencies } of packages)
    for (const [name, to] of packageDependencies)
      if (to !== null) edges.set(`${folder}\0${name}`, folders.get(Array.isArray(to) ? to.join(' ') : `${name} ${to}`))

  const archives = new Map<string, (Contents & { manifest: Manifest }) | null>()
  const archived = (folder: string) => {
    if (!archives.has(folder)) archives.set(folder, readArchive(folder, onUnreadable))
    return archives.get(folder)
  }
  return {
    find(name, from) {
      const folder = edges.get(`${from}\0${name}`)
      // The data also lists the packages for other platforms, which were never fetched.
      return folder !== undefined && existsSync(IN_ARCHIVE.exec(folder)?.[1] ?? folder) ? folder : null
    },
    manifest: (folder) => archived(folder)?.manifest ?? manifestAt(folder, onUnreadable),
    contents: (folder) => archived(folder) ?? contentsAt(folder, onUnreadable),
    topNames: () => [],
  }
}

function readRegistry(root: string): Registry {
  const [data, script] = [join(root, '.pnp.data.json'), join(root, '.pnp.cjs')]
  try {
    const source = readFileSync(script, 'utf8')
    // Yarn 4 inlines the data as a string, and Yarn 3 as an object.
    const inString = /RAW_RUNTIME_STATE =\s*'(\{.*?[^\\])';$/ms.exec(source)?.[1]?.replace(/\\\r?\n|\\(.)/g, '$1')
    const inObject = /return hydrateRuntimeState\((\{.*?\}), \{basePath/s.exec(source)?.[1]
    return [...JSON.parse(inString ?? inObject ?? readFileSync(data, 'utf8')).packageRegistryData]
  } catch (error) {
    throw new UsageError(`Cannot read the list of packages in ${script}: ${messageOf(error)}. Run yarn install.`)
  }
}

/** `base/__virtual__/hash/n/rest` stands for `rest`, seen from n folders above `base`. */
function withoutVirtual(path: string): string {
  const [, base, up, rest = ''] = /^(.*)\/__virtual__\/[^/]+\/(\d+)(?:\/(.*))?$/.exec(path.replaceAll(sep, '/')) ?? []
  return base === undefined ? path : resolve(base, '../'.repeat(Number(up)), rest)
}

/** Null for a package that is not in an archive. */
function readArchive(folder: string, onUnreadable: OnUnreadable): (Contents & { manifest: Manifest }) | null {
  const [, archive, inside] = IN_ARCHIVE.exec(folder.replaceAll(sep, '/')) ?? []
  if (archive === undefined) return null
  const names: string[] = []
  let manifest: Manifest = {}
  try {
    const wanted = `${inside}/package.json`
    const filter = ({ name }: { name: string }) => names.push(name) > 0 && name === wanted
    manifest = JSON.parse(new TextDecoder().decode(unzipSync(readFileSync(archive), { filter })[wanted]))
  } catch (error) {
    onUnreadable(`Cannot read ${archive}: ${messageOf(error)}.`)
  }
  const binaries = names.flatMap((name) => (name.endsWith('.node') ? join(archive, name) : []))
  return { manifest, binaries, hasGypFile: names.includes(`${inside}/binding.gyp`) }
}
