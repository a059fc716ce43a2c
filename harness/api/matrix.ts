import type { Cell } from '../model/cell.js'
import type { Config } from '../model/config.js'
import type { RunEvent } from '../model/events.js'
import type { RunResult } from '../model/result.js'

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
  const { matrixOf } = await import('./matrix-of.js')
  return (await matrixOf(config, options.baseDir)).cells
}

/**
 * Runs the cells of a config. A cell that fails does not reject: look at `ok`. Prints nothing unless the config has
 * `reporters`, and keeps no record unless it has `out` or `resume`.
 */
export async function runMatrix(config: Config, options: RunMatrixOptions = {}): Promise<RunResult> {
  const [{ matrixOf }, { runConfigured }, { createReporters }, { explain }] = await Promise.all([
    import('./matrix-of.js'),
    import('../run/run-configured.js'),
    import('../reporters/index.js'),
    import('../diagnose/explain.js'),
  ])
  const { resolved, cells, shard } = await matrixOf(config, options.baseDir)
  const reporters = resolved.reporters.length > 0 ? await createReporters(resolved.reporters) : []
  return runConfigured(cells, resolved, {
    listeners: options.onEvent ? [...reporters, options.onEvent] : reporters,
    steps: [explain],
    signal: options.signal,
    shard,
    ...(resolved.out === null && !resolved.resume && { out: null }),
  })
}
