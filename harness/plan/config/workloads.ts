import { basename, dirname, extname, isAbsolute, relative, sep } from 'node:path'
import { folderHolding } from '../../installed/folders.js'
import type { CellWorkload } from '../../model/cell.js'
import { groupBy, listOf } from '../../model/collections.js'
import type { Config, WorkloadConfig } from '../../model/config.js'
import { NoCellsError, UsageError } from '../../model/errors.js'
import { FILE_KINDS } from '../../model/workload.js'
import { kindOfFile } from './file-kind.js'
import { existingFile, expandFiles, shownPath } from './files.js'
import { checkNames, describeUnknown, findName, matchName, matchNames } from './names.js'
import { resolveResources } from './resources.js'
import { hasCommands, keyIn, type Sources, selectionOf, settingOf } from './settings.js'

interface NamedWorkload extends WorkloadConfig {
  name: string
  /** Its place in the config, such as `workloads.parse`. */
  path: string
}

/**
 * The workloads to run, and every name that a rule may use. Files on the command line take the place of the config's
 * workloads; one that the config lists too keeps its name and settings, so that its expectations still apply.
 */
export async function resolveWorkloads(sources: Sources): Promise<{ workloads: CellWorkload[]; names: string[] }> {
  const { config, overrides, baseDir } = sources
  const declared = await entriesOf(config.workloads, baseDir, (path) => keyIn(sources, path))
  const given = await entriesOf(overrides.workloads, process.cwd(), () => 'the arguments')
  const byFile = groupBy(declared, ({ file }) => file)
  const entries = given.length > 0 ? given.flatMap((entry) => byFile.get(entry.file) ?? [entry]) : declared
  if (entries.length === 0 && !hasCommands(sources)) {
    throw new UsageError(
      `No workloads in ${sources.configName}. Add "workloads" or "commands" to it, or name workload files.`,
    )
  }
  checkNames(
    entries.map(({ name, file }) => ({ name, source: shownPath(file) })),
    'workload',
  )
  const names = [...new Set([...entries, ...declared].map(({ name }) => name))]
  const workloads: CellWorkload[] = []
  for (const entry of entries)
    workloads.push({ ...workloadOf(entry, names, sources), ...(await howToRun(entry, sources)) })
  return { workloads, names }
}

/** The workloads that the run selects, which wait only for one another, and the selected names, of `commands` too. */
export function selectWorkloads(
  workloads: CellWorkload[],
  sources: Sources,
  commands: { name: string }[],
): { workloads: CellWorkload[]; names: Set<string> } {
  const known = [...workloads, ...commands].map(({ name }) => name)
  const { value: wanted, where } = selectionOf(sources, 'workload') ?? { value: null, where: '' }
  if (wanted?.every((name) => findName(name, known) === undefined)) {
    throw new NoCellsError(`No cell is selected. ${describeUnknown(wanted[0] ?? '', known, 'workload', where)}`)
  }
  const names = new Set(wanted === null ? known : matchNames(wanted, known, 'workload', where))
  const selected = workloads
    .filter(({ name }) => names.has(name))
    .map((workload) => ({ ...workload, after: workload.after.filter((name) => names.has(name)) }))
  return { workloads: selected, names }
}

async function entriesOf(
  workloads: Config['workloads'] = [],
  baseDir: string,
  whereOf: (path: string) => string,
): Promise<NamedWorkload[]> {
  if (typeof workloads === 'object' && !Array.isArray(workloads)) {
    return Object.entries(workloads).map(([name, item]) => {
      const [path, workload] = [`workloads.${name}`, longForm(item)]
      return { ...workload, name, path, file: existingFile(workload.file, baseDir, whereOf(path)) }
    })
  }
  // Patterns may overlap. A file is one workload, with the settings of the last item that matches it.
  const byFile = new Map<string, NamedWorkload>()
  for (const [index, item] of listOf(workloads).entries()) {
    const [path, workload] = [`workloads[${index}]`, longForm(item)]
    for (const file of await expandFiles(workload.file, baseDir, whereOf(path))) {
      byFile.set(file, { ...byFile.get(file), ...workload, name: basename(file, extname(file)), path, file })
    }
  }
  return [...byFile.values()]
}

/** A file of tests may take as long as thousands of calls, so each worker runs it once unless told otherwise. */
async function howToRun(entry: NamedWorkload, sources: Sources): Promise<Partial<CellWorkload>> {
  const runAs =
    entry.runAs === undefined
      ? await kindOfFile(entry.file)
      : matchName(entry.runAs, FILE_KINDS, 'kind', keyIn(sources, `${entry.path}.runAs`))
  if (runAs === 'workload') return {}
  if (typeof runAs !== 'string') return 'command' in runAs ? underRunner(entry.file, runAs.command) : runAs
  return settingOf(sources, 'iterations') === null ? { runAs, iterations: 1 } : { runAs }
}

/** The runner starts where the user would start it, and so finds the same config. */
function underRunner(file: string, command: string[]): Pick<CellWorkload, 'file' | 'command'> {
  const here = relative(process.cwd(), file)
  const isHere = here.split(sep)[0] !== '..' && !isAbsolute(here)
  const folder = isHere ? process.cwd() : (folderHolding('package.json', dirname(file)) ?? dirname(file))
  const path = relative(folder, file)
  return { file: folder, command: [...command, path.startsWith('-') ? `.${sep}${path}` : path] }
}

function longForm(item: string | WorkloadConfig): WorkloadConfig {
  return typeof item === 'string' ? { file: item } : item
}

function workloadOf(entry: NamedWorkload, names: string[], sources: Sources): CellWorkload {
  return {
    name: entry.name,
    file: entry.file,
    compare: settingOf(sources, 'compare')?.value === false ? false : (entry.compare ?? null),
    tolerance: entry.tolerance ?? null,
    resources: {
      ...resolveResources(sources.config.resources, (key) => keyIn(sources, `resources.${key}`)),
      ...resolveResources(entry.resources, (key) => keyIn(sources, `${entry.path}.resources.${key}`)),
      ...resolveResources(sources.overrides.resources, (key) => `--${key}`),
    },
    group: entry.group ?? null,
    after: matchNames(entry.after ?? [], names, 'workload', keyIn(sources, `${entry.path}.after`)),
  }
}
