import { dirname } from 'node:path'
import { detectCapacity } from '../host/capacity.js'
import type { Cell } from '../model/cell.js'
import { HarnessError, messageOf, UsageError } from '../model/errors.js'
import type { RunResult } from '../model/result.js'
import { pruneRuns } from '../record/folders.js'
import { gitCommit } from '../record/provenance.js'
import type { RunState } from '../record/run-state.js'
import type { RecordWriter } from '../record/write.js'
import { exitCodeOf, signalOf } from '../verdict/exit-code.js'
import { localExecutor } from './executors/local.js'
import { LiveRun } from './live-run.js'
import { checkCells, movesLatest, openRun } from './open-run.js'
import type { RunOptions } from './options.js'
import { CellDependencies } from './scheduler/cell-dependencies.js'
import { printOnSigusr1 } from './scheduler/status.js'

export type { RunOptions }

interface ActiveRun {
  options: RunOptions
  state: RunState
  writer: RecordWriter | null
  live: LiveRun
}

/**
 * Runs cells, records them and tells the listeners. It rejects if the run cannot start or its report cannot be
 * delivered. Whatever goes wrong in between is in the result, with all that had finished.
 */
export async function runCells(cells: Cell[], options: RunOptions): Promise<RunResult> {
  const capacity = detectCapacity({ jobs: options.jobs ?? undefined })
  checkCells(cells, (options.executor ?? localExecutor) === localExecutor ? capacity : null)
  const { state, writer, unrecorded = null } = openRun(cells, options)
  const live = new LiveRun(state, writer, options)
  live.unrecorded = unrecorded
  const run = { options, state, writer, live }
  const stopWatching = options.handleSigusr1 ? printOnSigusr1(() => live.status()) : null
  try {
    await execute(run, capacity.jobs)
    let result = conclude(run)
    const trials = { cells: state.header.cells, faults: state.faults }
    for (const step of options.steps ?? []) result = await amend(run, result, (given) => step(given, trials))
    return deliver(run, result)
  } finally {
    stopWatching?.()
    close(run)
  }
}

function close({ options, writer, live }: ActiveRun): void {
  try {
    writer?.close()
  } catch (error) {
    if (!options.recordIsOptional) throw error
  }
  if (movesLatest(options)) live.write(({ folder }) => pruneRuns(dirname(folder)))
}

async function execute({ options, state, writer, live }: ActiveRun, jobs: number): Promise<void> {
  const { seed, startedAt, durationMs: allowedMs } = state.header
  const { executor = localExecutor, estimates = {}, signal = new AbortController().signal } = options
  const folder = writer?.folder ?? null
  // Long cells go first, so that none is left to run alone at the end.
  const cells = remainingCells(state).sort((a, b) => (estimates[b.id] ?? 0) - (estimates[a.id] ?? 0))
  const durationMs = allowedMs === null ? null : Math.max(0, allowedMs - state.elapsedMs)
  live.tell({ type: 'run-start', seed, startedAt, folder, cells, estimates, jobs, durationMs })
  for (const message of options.notices ?? []) live.notice(message)
  if (options.resume) {
    live.notice(
      `Resumed with its seed, ${seed}: ${state.results.size} of ${state.header.cells.length} cells had finished.`,
    )
  }
  const git = options.resume ? null : gitCommit().then((commit) => commit && live.record({ type: 'git', commit }))
  try {
    if (cells.length === 0 || signal.aborted) return
    await executor(cells, {
      emit: (event) => live.emit(event),
      signal,
      windDown: AbortSignal.any([signal, live.windDown.signal]),
      folder,
      jobs: options.jobs ?? undefined,
      durationMs,
      keep: options.keep ?? false,
      estimates,
      firstLooks: options.firstLooks,
      totalsOf: (cell) => state.totalsOf(cell),
    })
  } catch (error) {
    if (error instanceof UsageError) throw error
    if (!signal.aborted || error !== signal.reason) live.fail(messageOf(error))
  } finally {
    await git
  }
}

/** The cells without a result. In a resumed run, one that comes after a cell that failed earlier is to be skipped. */
function remainingCells({ header, results }: RunState): Cell[] {
  const dependencies = new CellDependencies(header.cells)
  for (const result of results.values()) dependencies.endCell(result)
  return header.cells
    .filter(({ id }) => !results.has(id))
    .map((cell) => {
      const skip = dependencies.whyBlocked(cell)
      return skip ? { ...cell, skip } : cell
    })
}

function conclude({ options, state, writer, live }: ActiveRun): RunResult {
  const signal = signalOf(options.signal)
  const left = state.header.cells.length - state.results.size
  if (left > 0 && live.failures.length === 0) {
    const rest = `${left} of ${state.header.cells.length} cells had not finished.`
    const canResume = writer !== null && !state.header.cells.some(({ command }) => command?.attached)
    const resume = canResume ? ' To run the rest, repeat the command with --resume.' : ''
    if (signal) live.notice(`Stopped by ${signal}: ${rest}${resume}`)
    else if (live.windDown.signal.aborted) live.notice(`Stopped by --max-failures ${options.maxFailures}: ${rest}`)
    else live.fail(`The executor ended early: ${rest}${resume}`)
  }
  for (const result of state.cutShort()) live.tell({ type: 'cell-end', result })
  state.elapsedMs = live.elapsedMs
  return state.result(writer?.folder ?? null, { signal, broken: live.failures.length > 0 })
}

/** If the work fails, the result is kept, and the run exits with 4. */
async function amend(
  { options, live }: ActiveRun,
  result: RunResult,
  work: (result: RunResult) => RunResult | Promise<RunResult>,
): Promise<RunResult> {
  try {
    return { ...(await work(result)), durationMs: live.elapsedMs }
  } catch (error) {
    if (error instanceof UsageError) throw error
    if (!options.signal?.aborted) live.fail(messageOf(error))
    return result
  }
}

function deliver(run: ActiveRun, concluded: RunResult): RunResult {
  const { live } = run
  live.write((writer) => writer.saveResult(withLateFailures(run, concluded)))
  const result = withLateFailures(run, withoutLostRecord(concluded, live.unrecorded))
  const known = live.failures.length
  live.tell({ type: 'run-end', result })
  const undelivered = live.failures[known]
  if (undelivered === undefined) return live.mask.output(result)
  live.write((writer) => writer.saveResult(withLateFailures(run, result)))
  throw new HarnessError(live.mask.output(undelivered))
}

function withoutLostRecord(result: RunResult, why: string | null): RunResult {
  return why === null ? result : { ...result, folder: null, notices: [...result.notices, why] }
}

/** The result, allowing for a signal or a failure of the harness that came after it was made. */
function withLateFailures({ options, live }: ActiveRun, result: RunResult): RunResult {
  const signal = signalOf(options.signal)
  if (signal === null && live.failures.length === 0) return result
  const exitCode = exitCodeOf(result.cells, { signal, broken: true, complete: result.complete })
  return { ...result, ok: false, exitCode, notices: [...new Set([...result.notices, ...live.failures])] }
}
