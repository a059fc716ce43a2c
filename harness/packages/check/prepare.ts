// From a request to the cells of a check: finds the target, makes sure that it loads, and plans the trials.

import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import { parsePackage } from '../../installed/find-package.js'
import { isOwnCode } from '../../installed/folders.js'
import { ownerOf } from '../../installed/owner.js'
import type { Cell, CellWorkload } from '../../model/cell.js'
import type { Overrides, ResolvedConfig } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import type { Flaw } from '../../model/flaw.js'
import type { Notice } from '../../model/notices.js'
import { SHIPPED, type Target } from '../../model/target.js'
import { TESTS } from '../../model/tests.js'
import { resolveConfig } from '../../plan/config/resolve.js'
import { cellsOf } from '../../plan/matrix/build.js'
import { refuseUnrunnable } from '../../plan/matrix/test-files.js'
import { type KnownFaults, withKnownFaults } from '../../record/known-faults.js'
import { NO_SHIPPED, shippedNotices, writeShippedWorkload } from '../shipped/shipped.js'
import { resolveTarget } from '../target/resolve-target.js'
import { aroundFlaws } from './examine.js'
import { withLoadWorkload, writeLoadWorkload } from './load-workload.js'
import {
  bindToTarget,
  modesFor,
  type Scope,
  serialCells,
  tellingCells,
  withDefaultTrials,
  withScope,
  withShorterTimeout,
} from './plan.js'
import { type Preflight, preflight } from './preflight.js'
import { withSavings } from './savings.js'
import { planSweeps } from './sweeps.js'
import { ONLY_INSTALLED, OTHER_VERSIONS, planTests, testsWorkload } from './tests.js'
import { withImportHooks } from './watched-trial.js'

export interface CheckRequest extends Scope {
  /** As the user wrote it. */
  target: string
  /** Files or globs. */
  workloads: string[]
  /** The command that runs the project's tests, if those are to make the calls. */
  command?: string[] | undefined
  overrides: Overrides
  allowScripts: boolean
  companions: string[]
  expectFile: string | undefined
  recordFile: string | undefined
  /** Tells the user of a slow step outside the grid. */
  say(message: string): void
}

export interface PreparedCheck extends Pick<Preflight, 'binaries' | 'untested' | 'throwing'> {
  notices: Notice[]
  request: CheckRequest
  target: Target
  loadFile: string
  config: ResolvedConfig
  cells: Cell[]
  flaws: Flaw[]
  /** Why the shipped workload, which was to make the calls, is not among the cells. */
  misfit: string | null
}

/** Refuses mistakes in the flags, which should not wait for a download. Any file will do for our own workloads here. */
export async function checkFlags(request: CheckRequest): Promise<ResolvedConfig> {
  const config = await configFor(request, process.execPath, hasOwnCalls(request) ? null : process.execPath)
  refuseUnrunnable(config.workloads)
  if (config.workloads.some(({ command }) => command) && parsePackage(request.target)?.version)
    throw new UsageError(`${ONLY_INSTALLED} Leave out the version. ${OTHER_VERSIONS}`)
  return config
}

export async function prepareCheck(
  request: CheckRequest,
  runner: ExtraTrialRunner,
  expected: KnownFaults | null = null,
): Promise<PreparedCheck> {
  const { overrides, recordFile, say } = request
  const onInstall = (specs: string[]) => say(`Installing ${specs.join(', ')}`)
  const target = await resolveTarget(request.target, {
    ...request,
    cwd: process.cwd(),
    signal: runner.signal,
    onInstall,
  })
  const loadFile = await writeLoadWorkload(target)
  const shipped = hasOwnCalls(request) ? NO_SHIPPED : await writeShippedWorkload(target)
  if (shipped.misfit && overrides.workload?.includes(SHIPPED)) throw new UsageError(shipped.misfit)
  const config = await configFor(request, loadFile, shipped.file)
  const bound = tellingCells(cellsOf(config)).map((cell) => bindToTarget(target, cell))

  const flight = await preflight(target, serialCells(bound, loadFile), runner, shipped.file)
  const chosen = { modes: overrides.mode !== undefined, trials: Boolean(overrides.repeat || overrides.duration) }
  // A maintainer can fix what strikes only while loading, so their own package is not let off.
  const scope = { ...request, strict: request.strict || request.target === '.' || isOwnCode(target.entry) }
  const planned = bound
    .map((cell) => (flight.needHooks.includes(cell.workload.name) ? withImportHooks(cell) : cell))
    .map((cell) => withScope(cell, scope))
    .map((cell) => withKnownFaults(cell, expected, nameInKnownFaults(target)))
    .map((cell) => (chosen.trials ? cell : withDefaultTrials(cell, recordFile !== undefined)))
    .map((cell) =>
      overrides.timeout ? cell : withShorterTimeout(cell, flight.serialMs[cell.workload.name] ?? Infinity),
    )
  const saves = !chosen.modes && !chosen.trials && recordFile === undefined
  const kept = saves ? withSavings(planned, flight.untested) : planned
  const { cells: fitted, flaws } = await aroundFlaws(kept, flight.observed, runner)
  const cells = planTests(await planSweeps(fitted, chosen, flight.binariesOfLoad, runner), { ...flight, chosen })
  const notices = [...shippedNotices(shipped, bound), ...flight.notices]
  const misfit = overrides.workload ? null : (shipped.misfit ?? null)
  return { ...flight, request, target, loadFile, config, cells, notices, misfit, flaws }
}

const hasOwnCalls = ({ workloads, command }: CheckRequest): boolean => workloads.length > 0 || command !== undefined

export const nameInKnownFaults = ({ name, entry }: Target): string => name ?? ownerOf(entry).package

async function configFor(request: CheckRequest, loadFile: string, shippedFile: string | null): Promise<ResolvedConfig> {
  const workloads = await withLoadWorkload(request.workloads, loadFile, shippedFile)
  const { command } = request
  if (command && Object.keys(workloads).some((name) => name.toLowerCase() === TESTS))
    throw new UsageError(`The command is the workload named "${TESTS}". Rename the file of that name.`)
  // Any file can hold the command's place.
  if (command) workloads[TESTS] = loadFile
  const config = await resolveConfig({ modes: modesFor(request) }, { overrides: { ...request.overrides, workloads } })
  const withCommand = (one: CellWorkload) =>
    command && one.name === TESTS ? testsWorkload(one, command, process.cwd()) : one
  return { ...config, workloads: config.workloads.map(withCommand) }
}
