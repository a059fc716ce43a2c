import { basename, join, sep } from 'node:path'
import type { ExtraTrialRunner } from '../diagnose/extra-trials.js'
import { isInPackage } from '../diagnose/installed/folders.js'
import type { Target } from '../diagnose/target.js'
import { LOAD } from '../diagnose/target.js'
import type { Cell } from '../model/cell.js'
import { HarnessError, UsageError } from '../model/errors.js'
import { discardInstall } from './install.js'
import { cannotLoad, noBinary } from './load-advice.js'
import { findNativeCode, hasInstallScripts, type NativeCode } from './native-code.js'
import type { Untested } from './uses.js'
import { runUnwatched, runWatched, type WatchedTrial } from './watched-trial.js'

export interface Preflight {
  /** The native binaries that the serial runs loaded. */
  binaries: string[]
  /** How long each workload's serial run took, by name. */
  serialMs: Record<string, number>
  untested: Untested
  /** The workloads that get the target only with import hooks. */
  needHooks: string[]
  notices: string[]
}

/**
 * Runs each workload once on a main thread, `load` first, and sees what it loads. What cannot load there would only
 * fill a grid with noise, and what never loads the target would fill it with passes that mean nothing.
 */
export async function preflight(target: Target, serialCells: Cell[], runner: ExtraTrialRunner): Promise<Preflight> {
  const native = findNativeCode(target)
  const runs: WatchedTrial[] = []
  const missingBinary = () => (runs.some((run) => loadedBinary(run, native)) ? null : native.missingBinary)
  const refuse = async (message: string): Promise<never> => {
    // The scripts may succeed next time, as when a download failed.
    if (missingBinary() && target.origin === 'registry' && !target.scriptsSkipped) await discardInstall(target)
    throw new UsageError(message)
  }
  for (const cell of serialCells) {
    const run = await (cell.workload.name === LOAD ? runUnwatched : runWatched)(cell, runner)
    const { trial } = run
    runs.push(run)
    if (trial.outcome === 'harness-error') throw new HarnessError(`Cannot run ${cell.id}: ${trial.message}`)
    if (trial.faults.some(({ phase }) => phase === 'load'))
      await refuse(cannotLoad(target, cell, trial, missingBinary()))
  }
  const missing = missingBinary()
  if (missing) await refuse(noBinary(target, missing))

  const binaries = [...new Set(runs.flatMap((run) => run.binaries))]
  const untested = findUntested(target, native, runs)
  const calling = runs.filter((run) => nameOf(run) !== LOAD)
  const notices = [
    ...calling
      .filter(({ trial }) => trial.outcome === 'failed')
      .map(
        (run) =>
          `The workload "${nameOf(run)}" fails even serially, so its other cells say nothing about parallel use.`,
      ),
    ...calling
      .filter((run) => untested.has(nameOf(run)))
      .map((run) => `The workload "${nameOf(run)}" ${untested.get(nameOf(run))}, so it tested no calls.`),
    ...calling.flatMap((run) => otherCopies(target, run)),
    ...nativeNotices(target, native, runs),
  ]
  return {
    binaries,
    serialMs: Object.fromEntries(runs.map((run) => [nameOf(run), run.trial.durationMs])),
    untested,
    needHooks: runs.filter((run) => run.needsHooks).map(nameOf),
    notices: [...new Set(notices)],
  }
}

const nameOf = ({ cell }: WatchedTrial): string => cell.workload.name

/** Whether the run loaded a binary of the target. Whatever `load` loads is the target's, wherever it lies. */
function loadedBinary(run: WatchedTrial, native: NativeCode, runs: WatchedTrial[] = [run]): boolean {
  const known = [...native.binaries, ...runs.filter((other) => nameOf(other) === LOAD).flatMap((load) => load.binaries)]
  return run.binaries.some((file) => known.includes(file) || native.folders.some((folder) => isInPackage(file, folder)))
}

function findUntested(target: Target, native: NativeCode, runs: WatchedTrial[]): Untested {
  const isNative = native.binaries.length > 0 || runs.some((run) => loadedBinary(run, native, runs))
  const untested: Untested = new Map()
  for (const run of runs) {
    const { folder } = target
    const isTargets = (file: string) => folder !== null && file !== run.cell.workload.file && isInPackage(file, folder)
    const loadedModule = nameOf(run) === LOAD || run.modules.some(isTargets)
    // A binary that belongs to a dependency can be loaded without the target.
    const loadedOwnBinary = folder === null ? run.binaries.includes(target.entry) : run.binaries.some(isTargets)
    if (!loadedModule && !loadedOwnBinary) untested.set(nameOf(run), 'never loaded the target')
    else if (isNative && !loadedBinary(run, native, runs)) untested.set(nameOf(run), "never loaded the target's binary")
  }
  return untested
}

function otherCopies({ name, folder }: Target, run: WatchedTrial): string[] {
  if (name === null || folder === null) return []
  const marker = join(sep, 'node_modules', name, sep)
  return run.modules
    .filter((file) => file.includes(marker) && !file.startsWith(join(folder, sep)))
    .map((file) => join(file.slice(0, file.lastIndexOf(marker)), 'node_modules', name))
    .map((copy) => `The workload "${nameOf(run)}" loaded a copy of ${name} that is not the target: ${copy}`)
}

function nativeNotices(target: Target, native: NativeCode, runs: WatchedTrial[]): string[] {
  if (runs.some((run) => loadedBinary(run, native, runs))) return []
  const refused = runs
    .flatMap(({ trial }) => [trial.main, ...trial.workers])
    .flatMap((thread) => thread?.loadErrors ?? [])[0]
  const why = refused ? ` It tried ${basename(refused.file)}: ${refused.message.split('\n')[0]}` : ''
  const [unused] = native.binaries
  if (unused === undefined) {
    const hint =
      target.scriptsSkipped && native.folders.some(hasInstallScripts)
        ? ' If its install scripts build or download a binary, add --allow-scripts.'
        : ''
    return [`${target.specifier} loaded no native code, so only its JavaScript was checked.${why}${hint}`]
  }
  const advice = why || ' Add a workload that makes a call which needs it.'
  return [`${target.specifier} has a binary, ${basename(unused)}, but no workload loaded it.${advice}`]
}
