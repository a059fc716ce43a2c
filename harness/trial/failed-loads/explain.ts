// Adds to a trial's faults the failed loads that lie behind them. Any other failed load is only a notice.
import { execa } from 'execa'
import { ownerOf } from '../../installed/owner.js'
import type { Cell } from '../../model/cell.js'
import { groupBy } from '../../model/collections.js'
import type { FailedLoad, RuntimeVersions } from '../../model/failed-load.js'
import type { Notice } from '../../model/notices.js'
import type { Fault } from '../../model/trial.js'
import { fatalErrors } from '../../verdict/load-errors.js'
import type { Observations } from '../../verdict/observations.js'
import { failedLoadsIn } from './find.js'
import { clashIn, type LoadingProcess, problemOf, unboundProblemOf } from './problem.js'

/** The dynamic loader ends a process with this code when a function cannot be bound. */
const UNBOUND = 127

/** What is known of any thread, a command's or a workload's. `unfinished` is the binary that it is in the middle of loading. */
interface Thread {
  pid: number | null
  binaries: string[]
  unfinished?: string | undefined
}

const keyOf = ({ file }: FailedLoad): string => ownerOf(file).folder ?? file

/** One for each package. A parent process may only quote its child's error, so a binary that was tried tells more. */
const distinct = (loads: FailedLoad[]): FailedLoad[] =>
  [...groupBy(loads, keyOf).values()].map((own) => own.find(({ file }) => !file.endsWith('package.json')) ?? own[0])

export function withCommandLoads(seen: Observations, faults: Fault[]): { faults: Fault[]; notices: Notice[] } {
  const loaderIn = (pid: number | null): LoadingProcess | null => {
    const runtime = seen.threads.findLast((thread) => thread.pid === pid)?.runtime
    return runtime ? loaderOf(seen, seen.threads, pid, runtime) : null
  }
  const found = seen.threads.flatMap((thread) => {
    const hasPassed = seen.exits.get(thread.pid)?.exitCode === 0 && thread.test === null && thread.threadId === 0
    const errors = faults.length === 0 || hasPassed ? [] : fatalErrors(thread.errors, thread.test !== null)
    const loader = errors.length + thread.loadErrors.length + thread.notFound.length > 0 && loaderIn(thread.pid)
    return loader ? failedLoadsIn({ ...thread, errors }, loader) : []
  })
  const deathOf = (pid: number | null): FailedLoad[] => {
    const loader = loaderIn(pid)
    return loader ? fatalLoadIn(seen, seen.threads, pid, loader) : []
  }
  const explained = faults.flatMap((fault): Fault[] => {
    const isOwnExit = fault.outcome === 'exited' && fault.inMain
    const loads = isOwnExit
      ? [...[...seen.exits.keys()].flatMap(deathOf), ...found.flatMap(({ load, isFatal }) => (isFatal ? load : []))]
      : deathOf(fault.pid)
    return loads.length === 0 ? [fault] : distinct(loads).map((load) => ({ ...fault, load }))
  })
  const told = explained.flatMap(({ load }) => (load ? keyOf(load) : []))
  const rest = distinct(found.map(({ load }) => load)).filter((load) => !told.includes(keyOf(load)))
  const loads = rest.map((load) => ({ ...load, package: ownerOf(load.file).package }))
  return { faults: explained, notices: loads.length > 0 ? [{ code: 'failed-loads', data: { loads } }] : [] }
}

export async function withWorkloadLoads(cell: Cell, seen: Observations, faults: Fault[]): Promise<Fault[]> {
  const mayBeLoad = ({ outcome, thrown, exitCode }: Fault): boolean =>
    thrown !== undefined ||
    exitCode === UNBOUND ||
    (outcome === 'crashed' && (seen.binaries.size > 1 || seen.everyone.some((one) => one.unfinished)))
  const runtime = faults.some(mayBeLoad) && (await versionsOf(cell, seen))
  if (!runtime) return faults
  const threads = seen.everyone.map((one) => ({ ...one, binaries: one.binaries.map(({ file }) => file) }))
  return faults.map((fault) => {
    const loader = loaderOf(seen, threads, fault.pid, runtime)
    const thread = fault.thrown === undefined ? undefined : threads.find(({ who }) => who === fault.worker)
    const errors = [{ text: `${fault.thrown}\n${fault.detail}`, how: 'uncaught' as const }]
    const load = thread
      ? failedLoadsIn({ ...thread, notFound: [], errors }, loader).find(({ isFatal }) => isFatal)?.load
      : fatalLoadIn(seen, threads, fault.pid, loader)[0]
    return load ? { ...fault, load } : fault
  })
}

function loaderOf(seen: Observations, threads: Thread[], pid: number | null, runtime: RuntimeVersions): LoadingProcess {
  const mapped = seen.mapped
    .filter((one) => one.pid === pid)
    .flatMap(({ libraries }) => libraries.map(([, , path]) => path))
  const addons = threads.filter((one) => one.pid === pid).flatMap(({ binaries }) => binaries)
  return { runtime, addons: [...new Set(addons)], libraries: [...new Set(mapped)] }
}

/** The load that ended a process, by a crash or at the hands of the dynamic loader. */
function fatalLoadIn(seen: Observations, threads: Thread[], pid: number | null, loader: LoadingProcess): FailedLoad[] {
  const exit = seen.exits.get(pid ?? 0)
  const isUnbound = exit?.exitCode === UNBOUND
  if (!isUnbound && !exit?.signal && !seen.crashOf(pid)) return []
  const unfinished = threads.flatMap((one) => (one.pid === pid && one.unfinished) || [])
  for (const file of isUnbound ? [...unfinished, ...loader.addons.toReversed()] : unfinished) {
    const problem =
      (unfinished.includes(file) ? problemOf(file, '', loader) : null) ??
      (isUnbound ? unboundProblemOf(file, loader) : null)
    if (problem) return [{ file, problem, runtime: loader.runtime }]
  }
  const onStack = seen.crashOf(pid)?.frames.flatMap(({ library }) => library ?? []) ?? []
  const callers = [...unfinished, ...loader.addons].filter((file) => onStack.includes(file))
  return callers.flatMap((file) => {
    const problem = clashIn(file, onStack, loader)
    return problem ? { file, problem, runtime: loader.runtime } : []
  })
}

const asked = new Map<string, Promise<RuntimeVersions | null>>()

/** Null for Bun and Deno, whose loaders have other rules. */
export function versionsOf({ runtime: { path } }: Cell, seen?: Observations): Promise<RuntimeVersions | null> {
  if (seen?.adapter.isNode === false) return Promise.resolve(null)
  const from = ({ node, modules, napi }: NodeJS.ProcessVersions) => ({
    path,
    version: node,
    abi: Number(modules),
    napi: Number(napi),
  })
  if (path === process.execPath) return Promise.resolve(from(process.versions))
  const ask = () =>
    execa(path, ['-p', 'JSON.stringify(process.versions)'], { env: { NODE_OPTIONS: '' }, stdin: 'ignore' })
  if (!asked.has(path))
    asked.set(
      path,
      ask()
        .then(({ stdout }) => from(JSON.parse(stdout)))
        .catch(() => null),
    )
  return asked.get(path) as Promise<RuntimeVersions | null>
}
