import { createExtraTrialRunner, type ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import { createFaultLog } from '../../diagnose/fault-log.js'
import { detectCapacity } from '../../host/capacity.js'
import type { RunResult } from '../../model/result.js'
import { USE_IDS } from '../../model/uses.js'
import { beginRun, type RunOptions } from '../../run/run-cells.js'
import { configureRun } from '../../run/run-configured.js'
import { withKnownFaults } from '../known-faults.js'
import { checkRecordable, readKnownFaults } from '../known-faults-file.js'
import { withWayOut } from '../versions/way-out.js'
import { tellEarly } from './early-findings.js'
import { firstLooks } from './first-looks.js'
import { type CheckRequest, checkFlags, type PreparedCheck, prepareCheck } from './prepare.js'
import { summarizeCheck } from './summarize.js'

export type Attachments = Required<Pick<RunOptions, 'listeners' | 'signal'>> & Partial<RunOptions>

/** Finds the target, makes sure that it loads, runs the grid, and explains what failed. */
export async function runCheck(request: CheckRequest, attachments: Attachments): Promise<RunResult> {
  const { expectFile, recordFile } = request
  const expected =
    expectFile === undefined ? null : { file: expectFile, ...(await readKnownFaults(expectFile, '--expect')) }
  if (recordFile !== undefined) await checkRecordable(recordFile)
  return withRunner(request, attachments.signal, async (runner) => {
    const prepared = await prepareCheck(request, runner, expected)
    return runPrepared(prepared, runner, attachments, async (result) => withWayOut(result, prepared))
  })
}

/** Checks the flags, and lends `work` a runner for the trials outside the grid. */
export async function withRunner<T>(
  request: CheckRequest,
  signal: AbortSignal,
  work: (runner: ExtraTrialRunner) => Promise<T>,
): Promise<T> {
  const { jobs } = await checkFlags(request)
  const runner = createExtraTrialRunner(detectCapacity({ jobs: jobs ?? undefined }).jobs, signal)
  try {
    return await work(runner)
  } finally {
    await runner.close()
  }
}

/** Runs the grid and explains it. `conclude` may add to the result before it is saved and reported. */
export async function runPrepared(
  prepared: PreparedCheck,
  runner: ExtraTrialRunner,
  attachments: Attachments,
  conclude: (result: RunResult) => Promise<RunResult> = async (result) => result,
): Promise<RunResult> {
  const { request, expected, cells, config, notices } = prepared
  const { recordFile, say } = request
  const log = createFaultLog()
  const explain = async (result: RunResult) => {
    if (config.resume && result.folder !== null) log.recall(result.folder)
    const uses = USE_IDS.filter((id) => request.uses?.includes(id) ?? true)
    const summarized = await summarizeCheck(result, { ...prepared, name: request.target, uses, log, runner, say })
    return withKnownFaults(summarized, { expected, recordFile, log })
  }
  // These notices are for the progress output alone, so they bypass the record.
  const early = tellEarly(cells, prepared.binaries, (message) => {
    for (const listener of attachments.listeners) listener({ type: 'notice', message })
  })
  const listeners = [log.listener, early.listener, ...attachments.listeners]
  const options = { ...attachments, listeners, notices, firstLooks: firstLooks(cells) }
  const configured = await configureRun(cells, config, options)
  const run = beginRun(configured.cells, configured.options)
  try {
    const grid = await run.execute()
    await early.told()
    const explained = await run.amend(grid, explain)
    return run.deliver(await run.amend(explained, conclude))
  } finally {
    run.close()
  }
}
