import { existsSync } from 'node:fs'
import { explain } from '../../diagnose/explain.js'
import { planExec } from '../../plan/matrix/exec.js'
import { openKnownFaults, recordKnownFaults, withKnownFaults } from '../../record/known-faults.js'
import type { Step } from '../../run/options.js'
import { runCells } from '../../run/run-cells.js'
import { EXEC_FRONTEND } from '../exec-frontend.js'
import type { Invocation } from '../invocation.js'
import { reportedRun } from '../reported-run.js'

export default async function exec({ args, flags, overrides }: Invocation): Promise<number> {
  const { cells: planned, settings } = await planExec(args, overrides)
  const files = { expectFile: flags.expect as string | undefined, recordFile: flags.record as string | undefined }
  const expected = await openKnownFaults(files)
  const cells = planned.map((cell) => withKnownFaults(cell, expected))
  const { seed, jobs, durationMs, maxFailures, out, keep, reporters } = settings
  // A user's tests may share ports and files, so repeats do not overlap unless they ask for it.
  const options = { seed, jobs: jobs ?? 1, durationMs, maxFailures, out: out ?? undefined, keep }
  // Node misreads a folder's name that is not UTF-8, and a record would make a new folder of that reading.
  if (out == null && !existsSync(process.cwd()))
    Object.assign(options, { out: null, notices: ["The run was not recorded, since its folder's name is not UTF-8."] })
  const steps: Step[] = [explain, (result) => recordKnownFaults(result, files, expected)]
  return reportedRun(reporters, (attachments) => runCells(cells, { ...options, ...attachments, steps }), EXEC_FRONTEND)
}
