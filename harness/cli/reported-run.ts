import type { ResolvedConfig } from '../config/types.js'
import type { RunResult } from '../model/result.js'
import { createReporters } from '../reporters/index.js'
import type { RunOptions } from '../run/run-cells.js'
import { withSignals } from './signals.js'

/** What makes a run the command's own: its reporters, and the signals that the user sends. */
export type Attachments = Required<Pick<RunOptions, 'listeners' | 'signal' | 'handleSigusr1'>>

/**
 * Runs cells for a command and gives its exit code, as in
 * `reportedRun(config.reporters, (attachments) => runConfigured(cells, config, attachments))`.
 */
export async function reportedRun(
  reporters: ResolvedConfig['reporters'],
  run: (attachments: Attachments) => Promise<RunResult>,
): Promise<number> {
  const listeners = await createReporters(withDefaultReporter(reporters))
  return withSignals(async (signal) => (await run({ listeners, signal, handleSigusr1: true })).exitCode)
}

/** `pretty` has stdout unless another reporter takes it. */
export function withDefaultReporter(specs: string[] = []): string[] {
  return specs.every((spec) => spec.includes('=')) ? ['pretty', ...specs] : specs
}
