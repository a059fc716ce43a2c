// Loads one package of a scan, and plans its cells.

import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import type { Cell, CellWorkload, Runtime } from '../../model/cell.js'
import type { ResolvedConfig } from '../../model/config.js'
import { LoadFaultError, UsageError } from '../../model/errors.js'
import type { Flaw } from '../../model/flaw.js'
import { MODES } from '../../model/modes.js'
import { LOAD, SHIPPED, type Target } from '../../model/target.js'
import type { TrialResult } from '../../model/trial.js'
import { cellsOf } from '../../plan/matrix/build.js'
import { isFault } from '../../verdict/facts.js'
import { aroundFlaws } from '../check/examine.js'
import { writeLoadWorkload } from '../check/load-workload.js'
import {
  bindToTarget,
  type Scope,
  serialCells,
  withDefaultTrials,
  withScope,
  withShorterTimeout,
} from '../check/plan.js'
import { type Preflight, preflight } from '../check/preflight.js'
import { planSweeps } from '../check/sweeps.js'
import { planTests } from '../check/tests.js'
import { withImportHooks } from '../check/watched-trial.js'
import { isShipped, NO_SHIPPED, writeShippedWorkload } from '../shipped/shipped.js'
import { NoBinaryError, noBinary } from '../target/refusals/no-binary.js'
import { fromInstalled } from '../target/resolve-target.js'
import { neededCells, withFewerTrials } from './budget.js'
import type { Subject } from './subjects.js'

export interface ScanSettings extends Scope {
  /** Its one workload stands for those that are written later. */
  config: ResolvedConfig
  /** The workload of the project's test command, if that is to make the calls. */
  tests: CellWorkload | null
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
  flaws?: Flaw[]
}

/** `loaded` is null, and `problem` says why, if the package cannot be checked. */
interface PreparedOutcome {
  cells: Cell[]
  loaded: Loaded | null
  problem: string | null
  lacksBinary?: boolean
  /** The project's workload that throws as it loads, if that is the problem. */
  brokenWorkload: string | null
}

export interface OnRuntime extends PreparedOutcome {
  runtime: Runtime
}

/** A package can be checked if any runtime loads it. */
export interface PreparedPackage extends PreparedOutcome {
  subject: Subject
  runtimes: OnRuntime[]
}

/** With `onlyLoad`, no cells are planned, and calls are made only if it takes one to load a binary. */
export async function prepare(subject: Subject, settings: ScanSettings, onlyLoad: boolean): Promise<PreparedPackage> {
  const runtimes: OnRuntime[] = []
  for (const runtime of settings.config.runtimes) {
    let outcome = await prepareOn(runtime, subject, settings, { calls: !onlyLoad, plans: !onlyLoad })
    if (onlyLoad && outcome.loaded?.binariesOfLoad.length === 0)
      outcome = await prepareOn(runtime, subject, settings, { calls: true, plans: false })
    runtimes.push({ ...outcome, runtime })
  }
  const cells = runtimes.flatMap((one) => one.cells)
  const [first, ...others] = runtimes.flatMap(({ loaded }) => loaded ?? [])
  if (first)
    return { subject, runtimes, cells, loaded: others.reduce(joined, first), problem: null, brokenWorkload: null }
  const problem = [...new Set(runtimes.map((one) => one.problem))].join('\n')
  const brokenWorkload = runtimes.find((one) => one.brokenWorkload !== null)?.brokenWorkload ?? null
  return { subject, runtimes, cells, loaded: null, problem, brokenWorkload }
}

/** What the package's row needs to know of two runtimes. */
function joined(one: Loaded, other: Loaded): Loaded {
  return {
    ...one,
    binaries: [...new Set([...one.binaries, ...other.binaries])],
    notices: [...new Set([...one.notices, ...other.notices])],
    untested: new Map([...one.untested, ...other.untested]),
    flaws: [one.flaws ?? [], other.flaws ?? []].flat(),
    loadsCleanly: one.loadsCleanly && other.loadsCleanly,
  }
}

async function prepareOn(
  runtime: Runtime,
  subject: Subject,
  settings: ScanSettings,
  { calls, plans }: { calls: boolean; plans: boolean },
): Promise<PreparedOutcome> {
  const { config, runner } = settings
  const cellsFor = (workloads: CellWorkload[], modes = config.modes) =>
    cellsOf({
      ...config,
      modes,
      workloads,
      backends: config.backends.map((one) => ({ ...one, name: subject.backend })),
    }).filter((cell) => cell.runtime.label === runtime.label)
  const faulty: { cell: Cell; trial: TrialResult }[] = []
  const run: ExtraTrialRunner['run'] = async (cell, number) => {
    const trial = await runner.run(cell, number)
    if (isFault(trial) && !cell.probe) faulty.push({ cell, trial })
    return trial
  }
  const plain = config.workloads[0] as CellWorkload
  let load = plain
  try {
    if (subject.missing) throw new NoBinaryError(noBinary(unresolved(subject), subject.missing))
    const target = await fromInstalled(subject.installed)
    const loadFile = await writeLoadWorkload(target)
    // It returns no values to compare.
    load = { ...load, file: loadFile, compare: false }
    const own = calls ? [...subject.ownWorkloads, ...(settings.tests ? [settings.tests] : [])] : []
    const shipped =
      !calls || settings.tests || own.some(({ name }) => name === SHIPPED)
        ? NO_SHIPPED
        : await writeShippedWorkload(target)
    const ours = shipped.file === null ? [] : [{ ...plain, name: SHIPPED, file: shipped.file }]
    const serial = cellsFor([load, ...ours, ...own], ['serial']).map((cell) => bindToTarget(target, cell))
    const seen = await preflight(target, serialCells(serial, loadFile), { ...runner, run }, shipped.file)
    const loadsCleanly = faulty.every(({ cell }) => cell.workload.name !== LOAD)
    const notices = [shipped.misfit ?? [], seen.notices].flat()
    const loaded = { ...seen, target, loadFile, loadsCleanly, notices }
    const cells = cellsFor([load, ...ours, ...own]).map((cell) => bindToTarget(target, cell))
    const planned = await aroundFlaws(plans ? await planCells(cells, loaded, settings) : [], seen.observed, runner)
    return { cells: planned.cells, loaded: { ...loaded, flaws: planned.flaws }, problem: null, brokenWorkload: null }
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof LoadFaultError)) throw error
    const refused = {
      loaded: null,
      problem: error.message,
      lacksBinary: error instanceof NoBinaryError,
      brokenWorkload: null,
    }
    // A package that throws is merely untested. A crash, a hang or a broken workload must fail the scan, so its cell runs.
    const last = faulty.findLast(({ cell }) => !isShipped(cell))
    const throws = last?.trial.outcome === 'failed'
    if (last === undefined || (last.cell.workload.name === LOAD && throws))
      return { ...refused, cells: cellsFor([load], ['serial']).map((cell) => ({ ...cell, skip: error.message })) }
    const { workload } = last.cell
    // The pre-flight's cell has no runtime in its id, and logs to a file that is gone.
    const cells = cellsFor([workload], ['serial']).map(({ id, backend }) => ({ ...last.cell, id, backend }))
    const isBroken = throws && last.trial.faults.some(({ phase }) => phase === 'load')
    return {
      ...refused,
      cells: workload.resolveFrom ? cells.map((cell) => withImportHooks(cell)) : cells,
      brokenWorkload: isBroken ? workload.name : null,
    }
  }
}

async function planCells(all: Cell[], loaded: Loaded, settings: ScanSettings): Promise<Cell[]> {
  const { chosen, strict, isRecording, runner } = settings
  const telling = all.filter(({ mode, workload }) => {
    // Trials that never load the binary say nothing about it. The serial one stays, to show that it was tried.
    const loadsBinary = loaded.observed.some(({ cell }) => cell.workload.name === workload.name)
    if (loaded.untested.has(workload.name) && !loadsBinary) return MODES[mode].isBaseline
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
  return planTests(isFrugal ? planned.map((cell) => withFewerTrials(cell, strict)) : planned, { ...loaded, chosen })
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
