// What a scan checks: each addon, with the workloads that the project gives for it.
import { dirname } from 'node:path'
import type { CellWorkload } from '../../model/cell.js'
import type { Overrides } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { LOAD } from '../../model/target.js'
import { existingFile, shownPath } from '../../plan/config/files.js'
import { findConfigFile, loadConfig } from '../../plan/config/load.js'
import { describeUnknown } from '../../plan/config/names.js'
import { resolveWorkloads } from '../../plan/config/workloads.js'
import { refuseUnrunnable } from '../../plan/matrix/test-files.js'
import { type Addon, addonOf, byNameAndVersion, findAddons } from '../discover/addons.js'
import type { ProjectTree } from '../discover/project-tree.js'

/** The backend of the cells that load all the addons. No package's backend has a space in its name. */
export const TOGETHER = 'all together'

export interface Subject extends Addon {
  /** Each package's cells have a backend of their own, which keeps their ids apart. */
  backend: string
  /** Its name, with its version if the project has several. */
  key: string
  ownWorkloads: CellWorkload[]
}

/** The addons, and any other package that the config gives workloads for, such as a wrapper around one. */
export async function findSubjects(
  tree: ProjectTree,
  configFile: string | undefined,
  overrides: Overrides,
): Promise<Subject[]> {
  const addons = findAddons(tree)
  const workloads = await configuredWorkloads(tree, configFile, overrides)
  const others = [...workloads.keys()]
    .filter((name) => !addons.some((addon) => addon.name === name))
    .flatMap((name) => [...tree.packages.values()].find(({ manifest }) => manifest.name === name) ?? [])
  const all = [...addons, ...others.map(addonOf)].sort(byNameAndVersion)
  const taken = new Set<string>()
  return all.map((addon) => {
    const isAlone = all.every((other) => other === addon || other.name !== addon.name)
    const key = isAlone ? addon.name : `${addon.name}@${addon.version}`
    let backend = key.replace(/^@/, '').replace(/[^\w.-]/g, '+')
    while (taken.has(backend)) backend += '+'
    taken.add(backend)
    return { ...addon, backend, key, ownWorkloads: workloads.get(addon.name) ?? [] }
  })
}

async function configuredWorkloads(
  { root, packages }: ProjectTree,
  given: string | undefined,
  overrides: Overrides,
): Promise<Map<string, CellWorkload[]>> {
  const byPackage = new Map<string, CellWorkload[]>()
  const file = given === undefined ? findConfigFile(root) : existingFile(given, '.', '--config')
  if (file === null) return byPackage
  const installed = [...new Set([...packages.values()].flatMap(({ manifest }) => manifest.name ?? []))].map(String)
  for (const [name, files] of Object.entries((await loadConfig(file)).packages ?? {})) {
    const configName = `"packages.${name}" of ${shownPath(file)}`
    if (!installed.includes(name))
      throw new UsageError(describeUnknown(name, installed, 'installed package', `"packages" of ${shownPath(file)}`))
    const sources = { config: { workloads: files }, configName, baseDir: dirname(file), overrides, env: {} }
    const { workloads } = await resolveWorkloads(sources)
    if (workloads.some((workload) => workload.name.toLowerCase() === LOAD))
      throw new UsageError(`scan adds its own workload named "${LOAD}". Rename that of ${configName}.`)
    refuseUnrunnable(workloads)
    byPackage.set(name, workloads)
  }
  return byPackage
}
