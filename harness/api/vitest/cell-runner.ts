import { explain } from '../../diagnose/explain.js'
import type { Cell } from '../../model/cell.js'
import type { ResolvedConfig } from '../../model/config.js'
import { HarnessError } from '../../model/errors.js'
import type { Finding } from '../../model/finding.js'
import type { CellResult } from '../../model/result.js'
import { runLocally } from '../../run/executors/local.js'
import { runConfigured } from '../../run/run-configured.js'
import { CellDependencies } from '../../run/scheduler/cell-dependencies.js'
import { createTrialRunner } from '../../trial/runner.js'

export interface CellRunner {
  run(cell: Cell, signal: AbortSignal | undefined): Promise<{ result: CellResult; findings: Finding[] }>
  close(): Promise<void>
}

/** Runs the cells of a matrix one at a time, on demand. They share serial baselines, and keep no record. */
export function createCellRunner(cells: Cell[], config: ResolvedConfig): CellRunner {
  const trialRunner = createTrialRunner()
  const dependencies = new CellDependencies(cells)
  return {
    async run(cell, signal) {
      const skip = cell.skip ?? dependencies.whyBlocked(cell)
      const run = await runConfigured([{ ...cell, skip }], config, {
        executor: (some, context) => runLocally(some, context, trialRunner),
        steps: [explain],
        out: null,
        resume: false,
        maxFailures: null,
        signal,
      })
      const [result] = run.cells
      if (result === undefined || (result.ok && !run.ok && result.outcome !== 'skipped')) {
        throw new HarnessError(`${cell.id} did not finish. ${run.notices.join(' ')}`)
      }
      dependencies.endCell(result)
      return { result, findings: run.findings }
    },
    close: () => trialRunner.close(),
  }
}
