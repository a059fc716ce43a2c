import type { Config, ResolvedConfig } from '../config/types.js'
import type { Cell } from '../model/cell.js'
import type { RunEvent } from '../model/events.js'
import type { RunResult } from '../model/result.js'
import type { RecordHeader } from '../record/layout.js'

// Everything is imported on first use: a config file imports this package for `defineConfig` alone.

export interface MatrixOptions {
  /** Where the config's relative paths start. By default, the current folder. */
  baseDir?: string
}

export interface RunMatrixOptions extends MatrixOptions {
  /** Stops the run, which then gives what it has, marked as incomplete. */
  signal?: AbortSignal
  onEvent?: (event: RunEvent) => void
}

/** The cells of a config, with their expectations. Runs none of them. */
export async function buildMatrix(config: Config, options: MatrixOptions = {}): Promise<Cell[]> {
  return (await planMatrix(config, options)).cells
}

/**
 * Runs the cells of a config. A cell that fails does not reject: look at `ok`. Prints nothing unless the config has
 * `reporters`, and keeps no record unless it has `out` or `resume`.
 */
export async function runMatrix(config: Config, options: RunMatrixOptions = {}): Promise<RunResult> {
  const { resolved, cells, shard } = await planMatrix(config, options)
  const [{ runConfigured }, { createReporters }] = await Promise.all([
    import('./run.js'),
    import('../reporters/index.js'),
  ])
  const reporters = resolved.reporters.length > 0 ? await createReporters(resolved.reporters) : []
  return runConfigured(cells, resolved, {
    listeners: options.onEvent ? [...reporters, options.onEvent] : reporters,
    signal: options.signal,
    shard,
    ...(resolved.out === null && !resolved.resume && { out: null }),
  })
}

/** Checks and resolves a config that came from a user's code. */
export async function planMatrix(
  config: Config,
  { baseDir }: MatrixOptions,
): Promise<{ resolved: ResolvedConfig; cells: Cell[]; shard: RecordHeader['shard'] }> {
  const [{ validateConfig }, { resolveConfig }, { partOf }] = await Promise.all([
    import('../config/validate.js'),
    import('../config/resolve.js'),
    import('../shard/part.js'),
  ])
  const resolved = await resolveConfig(validateConfig(config, 'the config'), { baseDir })
  return { resolved, ...partOf(resolved) }
}
