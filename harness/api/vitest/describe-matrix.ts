import { afterAll, describe, test } from 'vitest'
import type { Config } from '../../model/config.js'
import { failureText } from '../../reporters/failure-text.js'
import { checkCells } from '../../run/open-run.js'
import { inRunningOrder } from '../../run/scheduler/cell-dependencies.js'
import type { MatrixOptions } from '../matrix.js'
import { matrixOf } from '../matrix-of.js'
import { createCellRunner } from './cell-runner.js'
import { testTimeoutOf } from './test-timeout.js'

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
