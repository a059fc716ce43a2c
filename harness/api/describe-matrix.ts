import { afterAll, describe, test } from 'vitest'
import { explain } from '../diagnose/explain.js'
import type { Cell } from '../model/cell.js'
import type { Config, ResolvedConfig } from '../model/config.js'
import { HarnessError } from '../model/errors.js'
import { mostTrials } from '../record/trial-totals.js'
import { failureText } from '../reporters/failure-text.js'
import { runLocally } from '../run/executors/local.js'
import { checkCells } from '../run/open-run.js'
import { runConfigured } from '../run/run-configured.js'
import { CellDependencies, inRunningOrder } from '../run/scheduler/cell-dependencies.js'
import { createTrialRunner } from '../trial/runner.js'
import type { MatrixOptions } from './matrix.js'
import { matrixOf } from './matrix-of.js'

export interface DescribeMatrixOptions extends MatrixOptions {
  /** The name of the suite. */
  name?: string
}

/** Declares a suite with one test for each cell of a config, named by the cell's id. */
export function describeMatrix(config: Config, options: DescribeMatrixOptions = {}): void {
  // Whatever the project's settings, tests run in turn: groups and `after` depend on it.
  describe(options.name ?? 'isomatrix', { concurrent: false, shuffle: false }, async () => {
    const { resolved, cells } = await matrixOf(config, options.baseDir)
    checkCells(cells, null)
    const durationMs = resolved.durationMs && Math.ceil(resolved.durationMs / cells.length)
    const runner = createCellRunner(cells, { ...resolved, durationMs })
    afterAll(() => runner.close())
    for (const cell of inRunningOrder(cells)) {
      test(cell.id, { timeout: testTimeoutOf(cell, durationMs) }, async ({ expect, signal, skip }) => {
        const { result, findings } = await runner.run(cell, signal)
        if (result.ok && result.outcome === 'skipped') skip(result.message ?? undefined)
        if (!result.ok) throw failure(`${failureText(result, findings)}\n  Seed: ${cell.seed}`)
        // For projects that set `expect.requireAssertions`.
        expect(result.ok).toBe(true)
      })
    }
  })
}

/** Without a stack, which would point into this package and not at the fault. */
function failure(message: string): Error {
  return Object.assign(new Error(message), { stack: '' })
}

/** Runs the cells of a matrix one at a time, on demand. They share serial baselines, and keep no record. */
function createCellRunner(cells: Cell[], config: ResolvedConfig) {
  const trialRunner = createTrialRunner()
  const dependencies = new CellDependencies(cells)
  return {
    async run(cell: Cell, signal: AbortSignal | undefined) {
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

/** Time for what lies outside a trial's own timeout: preparing it, reading stacks and cleaning up. */
const OVERHEAD_MS = 30_000
/** The most runs that a serial baseline takes. Each may last the timeout once for every worker. */
const BASELINE_RUNS = 3
/** Node's timers fire at once beyond this. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1

/** Long enough that the cell's own timeout always comes first, since only that one can say what was stuck. */
function testTimeoutOf(cell: Cell, durationMs: number | null): number {
  const processes = BASELINE_RUNS * cell.workers + mostTrials(cell) + (durationMs === null ? 0 : 1)
  return Math.min(MAX_TIMEOUT_MS, (durationMs ?? 0) + processes * (cell.limits.timeoutMs + OVERHEAD_MS))
}
