import { planExec } from '../../plan/matrix/exec.js'
import { runCells } from '../../run/run-cells.js'
import { EXEC_MANNER } from '../exec-manner.js'
import type { Invocation } from '../invocation.js'
import { reportedRun } from '../reported-run.js'

export default async function exec({ args, overrides }: Invocation): Promise<number> {
  const { cells, settings } = await planExec(args, overrides)
  const { seed, jobs, durationMs, maxFailures, out, keep, reporters } = settings
  // A user's tests may share ports and files, so repeats do not overlap unless they ask for it.
  const options = { seed, jobs: jobs ?? 1, durationMs, maxFailures, out: out ?? undefined, keep }
  return reportedRun(reporters, (attachments) => runCells(cells, { ...options, ...attachments }), EXEC_MANNER)
}
