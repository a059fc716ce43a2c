// Loads all the addons in one process, and narrows a clash to those that cause it.
import { isInPackage } from '../../installed/folders.js'
import type { Cell, CellWorkload, Runtime } from '../../model/cell.js'
import type { Clash, RunResult } from '../../model/result.js'
import type { Fault } from '../../model/trial.js'
import { cellsOf } from '../../plan/matrix/build.js'
import { isFault } from '../../verdict/facts.js'
import { findNativeCode } from '../target/native-code.js'
import { inParallel } from './in-parallel.js'
import { loadingBinary, loadingModule, workloadOf } from './load-scripts.js'
import type { Loaded, PreparedPackage, ScanSettings } from './prepare.js'
import { type Subject, TOGETHER } from './subjects.js'

interface JointMember {
  subject: Subject
  loaded: Loaded
  /** Its binaries that only a call loads. No call is made here, so they are loaded directly. */
  lazy: string[]
}

export interface Together {
  cell: Cell
  order: JointMember[]
}

/** A cell for each order and runtime, and a notice for each package that is not in them. */
export async function planTogether(
  prepared: PreparedPackage[],
  settings: ScanSettings,
): Promise<{ together: Together[]; notices: string[] }> {
  const { config, runner } = settings
  const together: Together[] = []
  const notices: string[] = []
  if (prepared.length < 2) return { together, notices }
  for (const runtime of config.runtimes) {
    const on = config.runtimes.length > 1 ? ` on ${runtime.label}` : ''
    const members: JointMember[] = []
    for (const one of await inParallel(prepared, runner.jobs, (each) => asMember(each, runtime, settings))) {
      if ('why' in one)
        notices.push(`${one.subject.key} was not loaded with the others${on} to look for a clash: ${one.why}.`)
      else members.push(one)
    }
    if (members.length < 2) continue
    for (const [name, order] of Object.entries({ forward: members, reverse: members.toReversed() }))
      together.push({ order, cell: await cellLoading(name, order, runtime, settings) })
  }
  return { together, notices }
}

/** A package that fails alone is left out, since it would hide any clash, or pass for one. */
async function asMember(
  { subject, runtimes }: PreparedPackage,
  runtime: Runtime,
  settings: ScanSettings,
): Promise<JointMember | { subject: Subject; why: string }> {
  const loaded = runtimes.find((one) => one.runtime.label === runtime.label)?.loaded
  if (!loaded) return { subject, why: 'it could not be checked alone' }
  if (!loaded.loadsCleanly) return { subject, why: 'it has a fault when it is loaded alone' }
  const member = { subject, loaded, lazy: lazyBinaries(loaded) }
  if (member.lazy.length === 0)
    return loaded.binariesOfLoad.length > 0 ? member : { subject, why: 'it loaded no binary' }
  // The package may prepare for its binary in some way.
  const { outcome } = await settings.runner.run(await cellLoading('alone', [member], runtime, settings), 0)
  return outcome === 'passed' ? member : { subject, why: 'its binary needs a call, and cannot be loaded by itself' }
}

/** A workload may load the binaries of other packages too. */
function lazyBinaries({ target, binaries, binariesOfLoad }: Loaded): string[] {
  const later = binaries.filter((file) => !binariesOfLoad.includes(file))
  if (later.length === 0) return []
  const native = findNativeCode(target)
  return later.filter(
    (file) => native.binaries.includes(file) || native.folders.some((folder) => isInPackage(file, folder)),
  )
}

/** Leaves out one package after another, and keeps it out if the same fault still comes. */
export async function findClashes(
  together: Together[],
  { cells }: RunResult,
  settings: ScanSettings,
): Promise<Clash[]> {
  const clashes: Clash[] = []
  for (const { cell, order } of together) {
    const result = cells.find(({ id }) => id === cell.id)
    if (result === undefined || !isFault(result)) continue
    const fails = async (members: JointMember[]): Promise<boolean> => {
      if (settings.runner.signal.aborted) return false
      const trial = await settings.runner.run(await cellLoading(cell.workload.name, members, cell.runtime, settings), 0)
      return trial.faults.some((fault) => result.faults.some((seen) => isSameClash(fault, seen)))
    }
    let kept = order
    for (const member of order) {
      const rest = kept.filter((other) => other !== member)
      if (rest.length > 1 && (await fails(rest))) kept = rest
    }
    const packages = kept.map(({ subject }) => ({ target: subject.name, version: subject.version }))
    clashes.push({ cell: cell.id, packages, narrowed: kept.length < order.length || (await fails(kept)) })
  }
  return clashes
}

/** The signature of a fault that no stack places names all that was loaded, so it changes as packages are left out. */
const isSameClash = (one: Fault, other: Fault): boolean =>
  one.signature === other.signature ||
  (one.outcome === other.outcome && one.signal === other.signal && one.thrown === other.thrown)

async function cellLoading(
  name: string,
  members: JointMember[],
  runtime: Runtime,
  { config }: ScanSettings,
): Promise<Cell> {
  // Not every binary can be loaded twice.
  const eager = members.flatMap(({ loaded }) => loaded.binariesOfLoad)
  const loads = members.flatMap(({ loaded: { target }, lazy }) => [
    loadingModule(target.entry),
    ...lazy.filter((file) => !eager.includes(file)).map(loadingBinary),
  ])
  const file = await workloadOf(loads)
  const workloads = [{ ...(config.workloads[0] as CellWorkload), name, file, compare: false }]
  const backends = config.backends.map((backend) => ({ ...backend, name: TOGETHER }))
  const cells = cellsOf({ ...config, modes: ['serial'], workloads, backends })
  return cells.find((cell) => cell.runtime.label === runtime.label) as Cell
}
