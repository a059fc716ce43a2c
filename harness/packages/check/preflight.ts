import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import type { Cell } from '../../model/cell.js'
import { HarnessError } from '../../model/errors.js'
import type { TargetCode } from '../../model/probe.js'
import { LOAD, type Target } from '../../model/target.js'
import { discardInstall } from '../registry/install.js'
import { findNativeCode } from '../target/native-code.js'
import { cannotLoad, onlyThrows } from '../target/refusals/cannot-load.js'
import { NoBinaryError, noBinary } from '../target/refusals/no-binary.js'
import type { Untested } from '../uses/answers.js'
import { type Observed, observe } from './examine.js'
import { runUnwatched, runWatched, type WatchedTrial } from './watched-trial.js'
import { findUntested, loadedBinary, nameOf, nativeNotices, otherCopies } from './what-loaded.js'

export interface Preflight {
  /** The native binaries that the serial runs loaded. */
  binaries: string[]
  /** Those of them that merely loading the target loads. */
  binariesOfLoad: string[]
  /** What is the package's. */
  code: TargetCode
  /** How long each workload's serial run took, by name. */
  serialMs: Record<string, number>
  untested: Untested
  /** What each workload was seen to do by itself. */
  observed: Observed[]
  /** The workloads that get the target only with import hooks. */
  needHooks: string[]
  /** The user's workloads that throw even in a serial call. */
  throwing: string[]
  notices: string[]
}

/**
 * Runs each workload once on a main thread, `load` first, and sees what it loads. It refuses one that cannot load,
 * since every cell would fail for that reason. It marks one that never loads the target, since its passes mean nothing.
 */
export async function preflight(
  target: Target,
  serialCells: Cell[],
  runner: ExtraTrialRunner,
  shippedFile: string | null = null,
): Promise<Preflight> {
  const native = findNativeCode(target)
  const runs: WatchedTrial[] = []
  const missingBinary = () => (runs.some((run) => loadedBinary(run, native)) ? null : native.missingBinary)
  const refuse = async (error: Error): Promise<never> => {
    // Do not keep an install whose scripts made no binary: a download may have failed, and may work next time.
    if (missingBinary() && target.origin === 'registry' && !target.scriptsSkipped) await discardInstall(target)
    throw error
  }
  for (const cell of serialCells) {
    const run = await (cell.workload.name === LOAD ? runUnwatched : runWatched)(cell, runner)
    const { trial } = run
    const isShipped = cell.workload.file === shippedFile
    runs.push(run)
    if (trial.outcome === 'harness-error') throw new HarnessError(`Cannot run ${cell.id}: ${trial.message}`)
    if (!isShipped && trial.faults.some(({ phase }) => phase === 'load'))
      await refuse(cannotLoad(target, cell, trial, missingBinary()))
  }
  const missing = missingBinary()
  if (missing) await refuse(new NoBinaryError(noBinary(target, missing)))

  const binaries = [...new Set(runs.flatMap((run) => run.binaries))]
  const untested = findUntested(target, native, runs)
  const calling = runs.filter((run) => nameOf(run) !== LOAD)
  const code = {
    folders: native.folders,
    binaries: [...native.binaries, ...runs.flatMap((run) => (nameOf(run) === LOAD ? run.binaries : []))],
  }
  const observed: Observed[] = []
  for (const run of calling) {
    const isDone = untested.has(nameOf(run)) || observed.some(({ cell }) => cell.workload.name === nameOf(run))
    const seen = isDone ? null : await observe(run, code, runner)
    if (seen) observed.push(seen)
    if (seen?.mayReachAddon === false) untested.set(nameOf(run), 'made no call that reached the addon')
  }
  const titleOf = (run: WatchedTrial): string =>
    run.cell.workload.file === shippedFile ? 'The built-in workload' : `The workload "${nameOf(run)}"`
  const notices = [
    ...calling
      .filter(({ trial }) => trial.outcome === 'failed')
      .map((run) => `${titleOf(run)} fails even on one thread, so its other failures say nothing about parallel use.`),
    ...calling
      .filter((run) => untested.has(nameOf(run)))
      .map((run) => `${titleOf(run)} ${untested.get(nameOf(run))}, so it tested no calls.`),
    ...calling.flatMap((run) => otherCopies(target, run)),
    ...nativeNotices(target, native, runs),
  ]
  return {
    binaries,
    code,
    binariesOfLoad: [...new Set(runs.flatMap((run) => (nameOf(run) === LOAD ? run.binaries : [])))],
    serialMs: Object.fromEntries(runs.map((run) => [nameOf(run), run.trial.durationMs])),
    untested,
    observed,
    needHooks: runs.filter((run) => run.needsHooks).map(nameOf),
    throwing: calling.filter(({ cell, trial }) => onlyThrows(trial) && cell.workload.file !== shippedFile).map(nameOf),
    notices: [...new Set(notices)],
  }
}
