// Loads one package of a scan, and plans its cells.
import { isFault } from '../../diagnose/evidence.js'
import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import { LOAD, type Target } from '../../diagnose/target.js'
import type { Cell, CellWorkload } from '../../model/cell.js'
import type { ResolvedConfig } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { MODES } from '../../model/modes.js'
import type { TrialResult } from '../../model/trial.js'
import { cellsOf } from '../../plan/matrix/build.js'
import { writeLoadWorkload } from '../load-workload.js'
import { bindToTarget, type Scope, serialCells, withDefaultTrials, withScope, withShorterTimeout } from '../plan.js'
import { planSweeps } from '../plan-sweeps.js'
import { type Preflight, preflight } from '../preflight.js'
import { noBinary } from '../refusals/no-binary.js'
import { fromInstalled } from '../resolve-target.js'
import { isShipped, NO_SHIPPED, SHIPPED, writeShippedWorkload } from '../shipped/shipped.js'
import { withImportHooks } from '../watched-trial.js'
import { neededCells, withFewerTrials } from './budget.js'
import type { Subject } from './subjects.js'

export interface ScanSettings extends Scope {
  /** Its one workload stands for those that are written later. */
  config: ResolvedConfig
  /** What the user's flags have decided. */
  chosen: { modes: boolean; trials: boolean; timeout: boolean }
  /** A baseline gets all the trials of `check`, so that later scans seldom meet a fault that it missed. */
  isRecording: boolean
  runner: ExtraTrialRunner
}

export interface Loaded extends Preflight {
  target: Target
  loadFile: string
  /** Whether loading it, and nothing else, has no fault. */
  loadsCleanly: boolean
}

/** `loaded` is null, and `problem` says why, if the package cannot be checked. */
export interface Prepared {
  subject: Subject
  cells: Cell[]
  loaded: Loaded | null
  problem: string | null
}

/** With `onlyLoad`, no call is made. */
export async function prepare(subject: Subject, settings: ScanSettings, onlyLoad: boolean): Promise<Prepared> {
  const { config, runner } = settings
  const cellsFor = (workloads: CellWorkload[], modes = config.modes) =>
    cellsOf({
      ...config,
      modes,
      workloads,
      backends: config.backends.map((one) => ({ ...one, name: subject.backend })),
    })
  const faulty: { cell: Cell; trial: TrialResult }[] = []
  const run: ExtraTrialRunner['run'] = async (cell, number) => {
    const trial = await runner.run(cell, number)
    if (isFault(trial)) faulty.push({ cell, trial })
    return trial
  }
  const plain = config.workloads[0] as CellWorkload
  let load = plain
  try {
    if (subject.missing) throw new UsageError(noBinary(unresolved(subject), subject.missing))
    const target = await fromInstalled(subject.installed)
    const loadFile = await writeLoadWorkload(target)
    // It returns no values to compare.
    load = { ...load, file: loadFile, compare: false }
    const own = onlyLoad ? [] : subject.ownWorkloads
    const shipped =
      onlyLoad || own.some(({ name }) => name === SHIPPED) ? NO_SHIPPED : await writeShippedWorkload(target)
    const ours = shipped.file === null ? [] : [{ ...plain, name: SHIPPED, file: shipped.file }]
    const serial = cellsFor([load, ...ours, ...own], ['serial']).map((cell) => bindToTarget(target, cell))
    const seen = await preflight(target, serialCells(serial, loadFile), { ...runner, run }, shipped.file)
    const loadsCleanly = faulty.every(({ cell }) => cell.workload.name !== LOAD)
    const notices = [shipped.misfit ?? [], seen.notices].flat()
    const loaded = { ...seen, target, loadFile, loadsCleanly, notices }
    const cells = cellsFor([load, ...(seen.misfit ? [] : ours), ...own]).map((cell) => bindToTarget(target, cell))
    return { subject, cells: onlyLoad ? [] : await planCells(cells, loaded, settings), loaded, problem: null }
  } catch (error) {
    if (!(error instanceof UsageError)) throw error
    // A package that throws is merely untested. A crash, a hang or a broken workload must fail the scan, so its cell runs.
    const last = faulty.findLast(({ cell }) => !isShipped(cell))
    const fails = last !== undefined && (last.cell.workload.name !== LOAD || last.trial.outcome !== 'failed')
    const cells = fails ? [last.cell] : cellsFor([load], ['serial']).map((cell) => ({ ...cell, skip: error.message }))
    return { subject, cells, loaded: null, problem: error.message }
  }
}

async function planCells(all: Cell[], loaded: Loaded, settings: ScanSettings): Promise<Cell[]> {
  const { chosen, strict, isRecording, runner } = settings
  const telling = all.filter(({ mode, workload }) => {
    // Trials that never load the binary say nothing about it. The serial one stays, to show that it was tried.
    if (loaded.untested.has(workload.name)) return MODES[mode].isBaseline
    return workload.name !== LOAD || MODES[mode].checkTrials.load > 0
  })
  // A later scan may need any of these cells: under --strict, or once no workload fits the package.
  const cells = (chosen.modes || isRecording ? telling : neededCells(telling, strict))
    .map((cell) => (loaded.needHooks.includes(cell.workload.name) ? withImportHooks(cell) : cell))
    .map((cell) => withScope(cell, settings))
    .map((cell) => (chosen.trials ? cell : withDefaultTrials(cell, isRecording)))
    .map((cell) => (chosen.timeout ? cell : withShorterTimeout(cell, loaded.serialMs[cell.workload.name] ?? Infinity)))
  const isFrugal = !chosen.trials && !isRecording
  const planned = await planSweeps(
    cells,
    { modes: false, trials: !isRecording || chosen.trials },
    loaded.binariesOfLoad,
    runner,
  )
  return isFrugal ? planned.map((cell) => withFewerTrials(cell, strict)) : planned
}

/** A package without its binary may have no entry to resolve. */
function unresolved({ name, version, installed: { folder } }: Subject): Target {
  return {
    origin: 'local',
    specifier: name,
    name,
    version,
    folder,
    entry: folder,
    resolveFrom: {},
    scriptsSkipped: false,
  }
}
