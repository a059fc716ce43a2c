// Judges from the pre-flight's trials whether each workload really loaded the target and its binary.

import { basename, join, sep } from 'node:path'
import { runtimeVersions } from '../../cell/platform.js'
import { isInPackage } from '../../installed/folders.js'
import { hasInstallScripts } from '../../installed/native-files.js'
import { LOAD, type Target } from '../../model/target.js'
import { problemOf } from '../../trial/failed-loads/problem.js'
import { threadsOf } from '../../verdict/facts.js'
import type { NativeCode } from '../target/native-code.js'
import { explainLoad } from '../target/refusals/no-binary.js'
import type { Untested } from '../uses/answers.js'
import type { WatchedTrial } from './watched-trial.js'

export const nameOf = ({ cell }: WatchedTrial): string => cell.workload.name

/** Whether the run loaded a binary of the target. Whatever `load` loads is the target's, wherever it lies. */
export function loadedBinary(run: WatchedTrial, native: NativeCode, runs: WatchedTrial[] = [run]): boolean {
  const known = [...native.binaries, ...runs.filter((other) => nameOf(other) === LOAD).flatMap((load) => load.binaries)]
  return run.binaries.some((file) => known.includes(file) || native.folders.some((folder) => isInPackage(file, folder)))
}

export function findUntested(target: Target, native: NativeCode, runs: WatchedTrial[]): Untested {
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

export function otherCopies({ name, folder }: Target, run: WatchedTrial): string[] {
  if (name === null || folder === null) return []
  const marker = join(sep, 'node_modules', name, sep)
  return run.modules
    .filter((file) => file.includes(marker) && !file.startsWith(join(folder, sep)))
    .map((file) => join(file.slice(0, file.lastIndexOf(marker)), 'node_modules', name))
    .map((copy) => `The workload "${nameOf(run)}" loaded a copy of ${name} that is not the target: ${copy}`)
}

export function nativeNotices(target: Target, native: NativeCode, runs: WatchedTrial[]): string[] {
  if (runs.some((run) => loadedBinary(run, native, runs))) return []
  const refused = runs.flatMap(({ trial }) => threadsOf(trial)).flatMap(({ loadErrors }) => loadErrors)[0]
  const why = refused ? ` It tried ${basename(refused.file)}: ${refused.message.split('\n')[0]}` : ''
  const [unused] = native.binaries
  if (unused === undefined) {
    const hint =
      target.scriptsSkipped && native.folders.some(hasInstallScripts)
        ? ' If its install scripts build or download a binary, add --allow-scripts.'
        : ''
    return [`${target.specifier} loaded no native code, so only its JavaScript was checked.${why}${hint}`]
  }
  const unloadable = whyNoneLoads(
    target,
    refused ? [refused] : native.binaries.map((file) => ({ file, message: '' })),
    runs,
  )
  if (unloadable) return [`${target.specifier} has a binary that does not load here. ${unloadable}`]
  const advice = why || ' Add a workload that makes a call which needs it.'
  return [`${target.specifier} has a binary, ${basename(unused)}, but no workload loaded it.${advice}`]
}

/** Some problems show in the file alone, so they are told even if no call tried to load it. */
function whyNoneLoads(target: Target, tries: { file: string; message: string }[], runs: WatchedTrial[]): string | null {
  const runtime = runtimeVersions()
  if (runs.some(({ cell }) => cell.runtime.path !== runtime.path)) return null
  const loads = tries.flatMap(({ file, message }) => {
    const problem = problemOf(file, message, { runtime, addons: [], libraries: [] })
    return problem ? { file, problem, runtime } : []
  })
  const load = loads.find(({ problem }) => problem.code !== 'wrong-libc') ?? loads[0]
  return load && loads.length === tries.length ? explainLoad(target, load).replaceAll('\n', ' ') : null
}
