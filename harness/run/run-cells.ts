import { dirname } from 'node:path'
import { detectCapacity } from '../host/capacity.js'
import type { Cell } from '../model/cell.js'
import { HarnessError, messageOf, UsageError } from '../model/errors.js'
import type { RunResult } from '../model/result.js'
import { pruneRuns } from '../record/folders.js'
import type { Ledger } from '../record/ledger.js'
import { gitCommit } from '../record/provenance.js'
import type { RecordWriter } from '../record/write.js'
import { exitCodeOf, signalOf } from '../verdict/exit-code.js'
import { predecessorsOf, whyBlocking } from './cell-order.js'
import { localExecutor } from './executors/local.js'
import { Journal } from './journal.js'
import { checkCells, movesLatest, openRun } from './open-run.js'
import type { RunOptions } from './options.js'
import { printOnSigusr1 } from './scheduler/status.js'

export type { RunOptions }

interface Run {
  options: RunOptions
  ledger: Ledger
  writer: RecordWriter | null
  journal: Journal
}

/**
 * Runs cells, records them and tells the listeners. It rejects if the run cannot start or its report cannot be
 * delivered. Whatever goes wrong in between is in the result, with all that had finished.
 */
export async function runCells(cells: Cell[], options: RunOptions): Promise<RunResult> {
  const capacity = detectCapacity({ jobs: options.jobs ?? undefined })
  checkCells(cells, (options.executor ?? localExecutor) === localExecutor ? capacity : null)
  const { ledger, writer } = openRun(cells, options)
  const journal = new Journal(ledger, writer, options)
  const run = { options, ledger, writer, journal }
  const stopWatching = options.handleSigusr1 ? printOnSigusr1(() => journal.status()) : null
  try {
    await execute(run, capacity.jobs)
    return deliver(run, await conclude(run))
  } finally {
    stopWatching?.()
    writer?.close()
    if (writer && movesLatest(options)) journal.guard(() => pruneRuns(dirname(writer.folder)))
  }
}

async function execute({ options, ledger, writer, journal }: Run, jobs: number): Promise<void> {
  const { seed, startedAt, durationMs: allowedMs } = ledger.header
  const { executor = localExecutor, estimates = {}, signal = new AbortController().signal } = options
  const folder = writer?.folder ?? null
  // Long cells go first, so that none is left to run alone at the end.
  const cells = remainingCells(ledger).sort((a, b) => (estimates[b.id] ?? 0) - (estimates[a.id] ?? 0))
  const durationMs = allowedMs === null ? null : Math.max(0, allowedMs - ledger.elapsedMs)
  journal.tell({ type: 'run-start', seed, startedAt, folder, cells, estimates, jobs, durationMs })
  for (const message of options.notices ?? []) journal.notice(message)
  if (options.resume) {
    journal.notice(
      `Resumed with its seed, ${seed}: ${ledger.results.size} of ${ledger.header.cells.length} cells had finished.`,
    )
  }
  const git = options.resume ? null : gitCommit().then((commit) => commit && journal.record({ type: 'git', commit }))
  try {
    if (cells.length === 0 || signal.aborted) return
    await executor(cells, {
      emit: (event) => journal.emit(event),
      signal,
      windDown: AbortSignal.any([signal, journal.windDown.signal]),
      folder,
      jobs: options.jobs ?? undefined,
      durationMs,
      keep: options.keep ?? false,
      estimates,
      tallyOf: (cell) => ledger.tallyOf(cell),
    })
  } catch (error) {
    if (error instanceof UsageError) throw error
    if (!signal.aborted || error !== signal.reason) journal.fail(messageOf(error))
  } finally {
    await git
  }
}

/** The cells without a result. In a resumed run, one that comes after a cell that failed earlier is to be skipped. */
function remainingCells({ header, results }: Ledger): Cell[] {
  const predecessors = predecessorsOf(header.cells)
  return header.cells
    .filter(({ id }) => !results.has(id))
    .map((cell) => {
      const ended = (predecessors.get(cell) ?? []).flatMap(({ id }) => results.get(id) ?? [])
      const skip = ended.map(whyBlocking).find((reason) => reason !== null)
      return skip ? { ...cell, skip } : cell
    })
}

async function conclude(run: Run): Promise<RunResult> {
  const { options, ledger, writer, journal } = run
  const signal = signalOf(options.signal)
  const left = ledger.header.cells.length - ledger.results.size
  if (left > 0 && journal.failures.length === 0) {
    const rest = `${left} of ${ledger.header.cells.length} cells had not finished.`
    const resume = writer ? ' To run the rest, repeat the command with --resume.' : ''
    if (signal) journal.notice(`Stopped by ${signal}: ${rest}${resume}`)
    else if (journal.windDown.signal.aborted)
      journal.notice(`Stopped by --max-failures ${options.maxFailures}: ${rest}`)
    else journal.fail(`The executor ended early: ${rest}${resume}`)
  }
  for (const result of ledger.cutShort()) journal.tell({ type: 'cell-end', result })
  ledger.elapsedMs = journal.elapsedMs
  const result = ledger.result(writer?.folder ?? null, { signal, broken: journal.failures.length > 0 })
  if (!options.finish) return result
  try {
    return { ...(await options.finish(result)), durationMs: journal.elapsedMs }
  } catch (error) {
    if (error instanceof UsageError) throw error
    if (!options.signal?.aborted) journal.fail(messageOf(error))
    return result
  }
}

function deliver(run: Run, concluded: RunResult): RunResult {
  const { writer, journal } = run
  journal.guard(() => writer?.saveResult(withLateFailures(run, concluded)))
  const result = withLateFailures(run, concluded)
  const known = journal.failures.length
  journal.tell({ type: 'run-end', result })
  const undelivered = journal.failures[known]
  if (undelivered === undefined) return result
  journal.guard(() => writer?.saveResult(withLateFailures(run, result)))
  throw new HarnessError(undelivered)
}

/** The result, allowing for a signal or a failure of the harness that came after it was made. */
function withLateFailures({ options, journal }: Run, result: RunResult): RunResult {
  const signal = signalOf(options.signal)
  if (signal === null && journal.failures.length === 0) return result
  const exitCode = exitCodeOf(result.cells, { signal, broken: true, complete: result.complete })
  return { ...result, ok: false, exitCode, notices: [...new Set([...result.notices, ...journal.failures])] }
}
