import type { Cell } from '../model/cell.js'
import type { ResolvedConfig } from '../model/config.js'
import type { RunResult } from '../model/result.js'
import { estimatesFor } from '../plan/cost/history.js'
import { createExecutor } from './executors/index.js'
import { skipWhatRuntimesCannotDo } from './probe-runtimes.js'
import { type RunOptions, runCells } from './run-cells.js'

/** Runs cells the way a config says. The command line, `runMatrix` and `describeMatrix` all come through here. */
export async function runConfigured(
  cells: Cell[],
  config: ResolvedConfig,
  overrides: Partial<RunOptions> = {},
): Promise<RunResult> {
  const executor = overrides.executor ?? (await createExecutor(config.executor, config.cluster))
  const runnable = await skipWhatRuntimesCannotDo(cells, overrides.signal)
  return runCells(runnable, {
    executor,
    estimates: overrides.executor ? {} : estimatesFor(runnable, config),
    seed: config.seed,
    jobs: config.jobs ?? undefined,
    durationMs: config.durationMs ?? undefined,
    maxFailures: config.maxFailures ?? undefined,
    noSkips: config.noSkips,
    out: config.out ?? undefined,
    resume: config.resume,
    keep: config.keep,
    config,
    ...overrides,
  })
}
