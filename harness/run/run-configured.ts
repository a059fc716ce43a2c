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
  options: Partial<RunOptions> = {},
): Promise<RunResult> {
  const configured = await configureRun(cells, config, options)
  return runCells(configured.cells, configured.options)
}

/** What `runCells` or `beginRun` needs to run these cells the way a config says. `overrides` win over the config. */
export async function configureRun(
  cells: Cell[],
  config: ResolvedConfig,
  overrides: Partial<RunOptions>,
): Promise<{ cells: Cell[]; options: RunOptions }> {
  const executor = overrides.executor ?? (await createExecutor(config.executor, config.cluster))
  const runnable = await skipWhatRuntimesCannotDo(cells, overrides.signal)
  const options = {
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
  }
  return { cells: runnable, options }
}
