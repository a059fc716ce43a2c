import { createExtraTrialRunner } from '../diagnose/extra-trials.js'
import { createFaultLog } from '../diagnose/fault-log.js'
import { detectCapacity } from '../host/capacity.js'
import type { Overrides } from '../model/config.js'
import type { RunResult } from '../model/result.js'
import { USE_IDS } from '../model/uses.js'
import { resolveConfig } from '../plan/config/resolve.js'
import { cellsOf } from '../plan/matrix/build.js'
import { refuseUnrunnable } from '../plan/matrix/test-files.js'
import { beginRun, type RunOptions } from '../run/run-cells.js'
import { configureRun } from '../run/run-configured.js'
import { withExpectations, withKnownFaults } from './known-faults.js'
import { checkRecordable, readKnownFaults } from './known-faults-file.js'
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
import { withSavings } from './plan-savings.js'
import { planSweeps } from './plan-sweeps.js'
import { preflight } from './preflight.js'
import { resolveTarget } from './resolve-target.js'
import { checkSameTarget } from './same-target.js'
import { NO_SHIPPED, shippedNotices, withoutShipped, writeShippedWorkload } from './shipped/shipped.js'
import { summarizeCheck } from './summarize-check.js'
import { withImportHooks } from './watched-trial.js'

export interface CheckRequest extends Scope {
  /** As the user wrote it. */
  target: string
  /** Files or globs. */
  workloads: string[]
  overrides: Overrides
  allowScripts: boolean
  companions: string[]
  expectFile: string | undefined
  recordFile: string | undefined
  /** Tells the user of a slow step outside the grid. */
  say(message: string): void
}

type Attachments = Required<Pick<RunOptions, 'listeners' | 'signal'>> & Partial<RunOptions>

/** Finds the target, makes sure that it loads, runs the grid, and explains what failed. */
export async function runCheck(request: CheckRequest, attachments: Attachments): Promise<RunResult> {
  const { overrides, expectFile, recordFile, say } = request
  const { signal } = attachments
  const expected =
    expectFile === undefined ? null : { file: expectFile, ...(await readKnownFaults(expectFile, '--expect')) }
  if (recordFile !== undefined) await checkRecordable(recordFile)
  const configFor = async (loadFile: string, shippedFile: string | null) => {
    const workloads = await withLoadWorkload(request.workloads, loadFile, shippedFile)
    return resolveConfig({ modes: modesFor(request) }, { overrides: { ...overrides, workloads } })
  }
  // A mistake in the flags should not wait for a download. Any file will do for `load` here.
  refuseUnrunnable(
    (await configFor(process.execPath, request.workloads.length === 0 ? process.execPath : null)).workloads,
  )

  const onInstall = (specs: string[]) => say(`Installing ${specs.join(', ')}`)
  const target = await resolveTarget(request.target, { ...request, cwd: process.cwd(), signal, onInstall })
  if (expected) checkSameTarget(expected.file, expected.target, request.target, target)
  const loadFile = await writeLoadWorkload(target)
  const shipped = request.workloads.length === 0 ? await writeShippedWorkload(target) : NO_SHIPPED
  const config = await configFor(loadFile, shipped.file)
  const bound = tellingCells(cellsOf(config)).map((cell) => bindToTarget(target, cell))

  const runner = createExtraTrialRunner(detectCapacity({ jobs: config.jobs ?? undefined }).jobs, signal)
  try {
    const { binaries, binariesOfLoad, serialMs, untested, needHooks, dropsShipped, ...flight } = await preflight(
      target,
      serialCells(bound, loadFile),
      runner,
      shipped.file,
    )
    const fitting = dropsShipped ? withoutShipped(bound, flight.notices) : bound
    const notices = [...shippedNotices(shipped, fitting), ...flight.notices]
    const planned = fitting
      .map((cell) => (needHooks.includes(cell.workload.name) ? withImportHooks(cell) : cell))
      .map((cell) => withScope(cell, request))
      .map((cell) => (expected ? withExpectations(cell, expected) : cell))
      .map((cell) =>
        overrides.repeat || overrides.duration ? cell : withDefaultTrials(cell, recordFile !== undefined),
      )
      .map((cell) => (overrides.timeout ? cell : withShorterTimeout(cell, serialMs[cell.workload.name] ?? Infinity)))
    const chosen = { modes: overrides.mode !== undefined, trials: Boolean(overrides.repeat || overrides.duration) }
    const saves = !chosen.modes && !chosen.trials && recordFile === undefined
    const cells = await planSweeps(saves ? withSavings(planned, untested) : planned, chosen, binariesOfLoad, runner)
    const log = createFaultLog()
    const explain = async (result: RunResult) => {
      const summarized = await summarizeCheck(result, {
        name: request.target,
        target,
        loadFile,
        binaries,
        untested,
        uses: USE_IDS.filter((id) => request.uses?.includes(id) ?? true),
        cells,
        log,
        runner,
        say,
      })
      return withKnownFaults(summarized, { expected, recordFile, log })
    }
    const listeners = [log.listener, ...attachments.listeners]
    const configured = await configureRun(cells, config, { ...attachments, listeners, notices })
    const run = beginRun(configured.cells, configured.options)
    try {
      const grid = await run.execute()
      return run.deliver(await run.amend(grid, explain))
    } finally {
      run.close()
    }
  } finally {
    await runner.close()
  }
}
