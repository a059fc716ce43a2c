import { explain } from '../diagnose/explain.js'
import type { ResolvedConfig } from '../model/config.js'
import type { RunResult } from '../model/result.js'
import { createReporters } from '../reporters/index.js'
import type { RunOptions } from '../run/run-cells.js'
import { withSignals } from './signals.js'

/** What makes a run the command's own: its reporters, and the signals that the user sends. */
export type CommandLineRunOptions = Required<Pick<RunOptions, 'listeners' | 'steps' | 'signal'>> & Frontend['options']

/** How a run meets the user. `exec` has its own. */
export interface Frontend {
  createReporters: typeof createReporters
  options: Required<Pick<RunOptions, 'handleSigusr1' | 'recordIsOptional'>>
  /** Runs `work` with a signal that aborts when the user stops it, and gives the exit code. */
  withSignals(work: (signal: AbortSignal) => Promise<RunResult>): Promise<number>
}

const USUAL: Frontend = {
  createReporters,
  options: { handleSigusr1: true, recordIsOptional: false },
  withSignals: (work) => withSignals(async (signal) => (await work(signal)).exitCode),
}

/**
 * Runs cells for a command and gives its exit code, as in
 * `reportedRun(config.reporters, (attachments) => runConfigured(cells, config, attachments))`.
 */
export async function reportedRun(
  reporters: ResolvedConfig['reporters'],
  run: (attachments: CommandLineRunOptions) => Promise<RunResult>,
  frontend: Frontend = USUAL,
): Promise<number> {
  const listeners = await frontend.createReporters(withDefaultReporter(reporters))
  return frontend.withSignals((signal) => run({ listeners, steps: [explain], signal, ...frontend.options }))
}

/** Reports a run that has already ended, and gives its exit code. The reporters are checked before `resultOf` runs. */
export async function reportedResult(
  reporters: string[] | undefined,
  resultOf: () => Promise<RunResult>,
): Promise<number> {
  const listeners = await createReporters(withDefaultReporter(reporters))
  const result = await resultOf()
  for (const listener of listeners) listener({ type: 'run-end', result })
  return result.exitCode
}

/** `pretty` has stdout unless another reporter takes it. */
export function withDefaultReporter(specs: string[] = []): string[] {
  return specs.every((spec) => spec.includes('=')) ? ['pretty', ...specs] : specs
}
