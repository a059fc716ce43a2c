import { explain, tellEarly } from '../../diagnose/explain.js'
import { createExtraTrialRunner, type ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import { createReproducer } from '../../diagnose/reproduce/reproduce.js'
import { detectCapacity } from '../../host/capacity.js'
import type { Finding } from '../../model/finding.js'
import type { RunResult } from '../../model/result.js'
import { USE_IDS } from '../../model/uses.js'
import { openKnownFaults, recordKnownFaults } from '../../record/known-faults.js'
import type { ResultStep, RunOptions } from '../../run/options.js'
import { runConfigured } from '../../run/run-configured.js'
import { TargetLoadFault } from '../target/refusals/cannot-load.js'
import { withSearchOffered } from '../versions/offer.js'
import { firstLooks } from './first-looks.js'
import { withGoneFaults } from './gone.js'
import { checkOfLoadFault } from './load-fault.js'
import { type CheckRequest, checkFlags, nameInKnownFaults, type PreparedCheck, prepareCheck } from './prepare.js'
import { summarizeCheck, withUntestedExit } from './summarize.js'

export type CheckRunOptions = Required<Pick<RunOptions, 'listeners' | 'signal'>> & Partial<RunOptions>

/** Finds the target, makes sure that it loads, runs the grid, and explains what failed. */
export async function runCheck(request: CheckRequest, attachments: CheckRunOptions): Promise<RunResult> {
  const expected = await openKnownFaults(request)
  return withRunner(request, attachments.signal, async (runner) => {
    const prepared = await prepareCheck(request, runner, expected).catch((error) => {
      if (error instanceof TargetLoadFault) return checkOfLoadFault(request, error, expected)
      throw error
    })
    return runPrepared(prepared, runner, attachments, (result) => {
      const recorded = recordKnownFaults(result, request, expected, () => nameInKnownFaults(prepared.target))
      const needsEachUse = Boolean(request.uses) && request.overrides.mode === undefined
      return withSearchOffered(
        withGoneFaults(withUntestedExit(recorded, request.overrides.workload, needsEachUse), prepared.cells),
        prepared,
      )
    })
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

/** Runs the grid, and explains it with every experiment. `conclude` may add to the result before it is saved. */
export async function runPrepared(
  prepared: PreparedCheck,
  runner: ExtraTrialRunner,
  attachments: CheckRunOptions,
  conclude: ResultStep = (result) => result,
): Promise<RunResult> {
  const { request, cells, config, notices, target, binaries, loadFile } = prepared
  // These notices are for the progress output alone, so they bypass the record.
  const early = tellEarly(cells, (finding) => {
    for (const listener of attachments.listeners) listener({ type: 'notice', message: announcement(finding) })
  })
  const explainGrid: ResultStep = async (grid, run) => {
    await early.told()
    const reproduce =
      grid.folder === null ? undefined : createReproducer({ target, binaries, runner, runFolder: grid.folder })
    // Known faults go by place, and a known crash must not vouch for a new one beside it.
    const joinsRaces = request.recordFile === undefined && !cells.some(({ known }) => known)
    const explained = await explain(grid, run, { runner, loadFile, say: request.say, reproduce, joinsRaces })
    const uses = USE_IDS.filter((id) => request.uses?.includes(id) ?? true)
    return summarizeCheck(explained, { ...prepared, name: request.target, uses, faults: run.faults })
  }
  return runConfigured(cells, config, {
    ...attachments,
    listeners: [early.listener, ...attachments.listeners],
    notices,
    firstLooks: firstLooks(cells),
    steps: [explainGrid, conclude],
  })
}

function announcement({ culprit, cause, example: { outcome, signal, message } }: Finding): string {
  const where = culprit ? ` in ${[culprit.package, culprit.version].filter(Boolean).join(' ')}` : ''
  const why = cause
    ? `${cause.suspected ? 'Likely cause' : 'Cause'}: ${cause.code}. The rest of the check will say what to do.`
    : message
  return `Found a fault${where}: ${outcome}${signal ? ` (${signal})` : ''}.${why ? `\n  ${why.split('\n')[0]}` : ''}`
}
