import { existsSync } from 'node:fs'
import { explain } from '../../diagnose/explain.js'
import { UsageError } from '../../model/errors.js'
import type { RunResult } from '../../model/result.js'
import { planExec } from '../../plan/matrix/exec.js'
import { openKnownFaults, recordKnownFaults, withKnownFaults } from '../../record/known-faults.js'
import type { ResultStep } from '../../run/options.js'
import { runCells } from '../../run/run-cells.js'
import { EXEC_FRONTEND } from '../exec-frontend.js'
import type { Invocation } from '../invocation.js'
import { type CommandLineRunOptions, reportedRun } from '../reported-run.js'
import { sayLine } from '../say.js'
import { stressOverrides, underStress } from '../stress.js'
import { DEFAULT_BUDGET_MS, suggestTrying, untilItFails } from '../try-fixes.js'

export default async function exec({ args, flags, overrides }: Invocation): Promise<number> {
  if (flags.allowScripts && !flags.tryFixes)
    throw new UsageError('--allow-scripts is for what --try-fixes installs. Add that, or leave it out.')
  const { cells: plain, settings } = await planExec(args, stressOverrides(overrides, flags.stress === true))
  const runsUntilItFails = flags.tryFixes === true && overrides.repeat === undefined
  const isRepeated = settings.repeat > 1 || (flags.tryFixes ? runsUntilItFails : settings.durationMs !== null)
  const planned = flags.stress ? plain.map((cell) => underStress(cell, isRepeated)) : plain
  const files = { expectFile: flags.expect as string | undefined, recordFile: flags.record as string | undefined }
  const expected = await openKnownFaults(files)
  const known = planned.map((cell) => withKnownFaults(cell, expected))
  const { seed, jobs, durationMs, maxFailures, out, keep, reporters } = settings
  // A user's tests may share ports and files, so repeats do not overlap unless they ask for it.
  const options = { seed, jobs: jobs ?? 1, durationMs, maxFailures, out: out ?? undefined, keep }
  // Node misreads a folder's name that is not UTF-8, and a record would make a new folder of that reading.
  if (out == null && !existsSync(process.cwd()))
    Object.assign(options, { out: null, notices: ["The run was not recorded, since its folder's name is not UTF-8."] })
  const steps: ResultStep[] = [explain, (result) => recordKnownFaults(result, files, expected)]

  async function run(attachments: CommandLineRunOptions): Promise<RunResult> {
    if (!flags.tryFixes)
      return runCells(known, {
        ...options,
        ...attachments,
        steps: [...steps, suggestTrying(process.argv.slice(3), args)],
      })
    const { tryFixes } = await import('../../packages/try-fixes/try-fixes.js')
    const budgetMs = durationMs ?? DEFAULT_BUDGET_MS
    const cells = known.map((cell) => untilItFails(cell, budgetMs, overrides.repeat === undefined ? null : cell.repeat))
    const allowScripts = flags.allowScripts === true
    const trying = tryFixes({
      budgetMs,
      jobs: options.jobs,
      allowScripts,
      signal: attachments.signal,
      say: sayLine,
      startedAt: performance.now(),
    })
    return runCells(cells, { ...options, ...attachments, durationMs: null, steps: [...steps, trying] })
  }
  return reportedRun(reporters, run, EXEC_FRONTEND)
}
