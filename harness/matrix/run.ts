import type { ResolvedConfig } from '../config/types.js'
import { estimatesFor } from '../cost/history.js'
import { createExecutor } from '../executors/index.js'
import type { Cell } from '../model/cell.js'
import type { RunResult } from '../model/result.js'
import { type RunOptions, runCells } from '../run/run-cells.js'
import { skipWhatRuntimesCannotDo } from '../runtimes/probe.js'

/** Runs cells the way a config says. The command line, `runMatrix` and `describeMatrix` all come through here. */
export async function runConfigured(
  cells: Cell[],
  config: ResolvedConfig,
  options: Partial<RunOptions> = {},
): Promise<RunResult> {
  const executor = options.executor ?? (await createExecutor(config.executor, config.cluster))
  const runnable = await skipWhatRuntimesCannotDo(cells, options.signal)
  return runCells(runnable, {
    executor,
    estimates: options.executor ? {} : estimatesFor(runnable, config),
    seed: config.seed,
    jobs: config.jobs ?? undefined,
    durationMs: config.durationMs ?? undefined,
    maxFailures: config.maxFailures ?? undefined,
    noSkips: config.noSkips,
    out: config.out ?? undefined,
    resume: config.resume,
    keep: config.keep,
    config,
    ...options,
  })
}
