import { statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { parseJson, readJsonFile } from '../../host/json-file.js'
import { orElse } from '../../host/or-else.js'
import { followPointer } from '../../host/pointer.js'
import type { Cell } from '../../model/cell.js'
import type { ResolvedConfig } from '../../model/config.js'
import { codeOf, UsageError } from '../../model/errors.js'
import type { CellResult, RunResult } from '../../model/result.js'
import { LATEST, RUNS_FOLDER } from '../../record/layout.js'
import { readRecord } from '../../record/read.js'
import { earlierReport } from '../../reporters/destination.js'
import { estimateCells, type Timing } from './model.js'

/** The cost model's estimates for these cells: from `--timings`, or else from the latest run, if that was like them. */
export function estimatesFor(cells: Cell[], { timings, hostProfile }: ResolvedConfig): Record<string, number> {
  const history = timings === null ? latestTimings(cells) : readTimings(timings)
  const sizes = new Map<string, number>()
  const sizeOf = (file: string): number => {
    // A binary that an earlier run loaded may be gone, or on another host.
    const size = sizes.get(file) ?? orElse(0, () => statSync(file).size)
    sizes.set(file, size)
    return size
  }
  return estimateCells(cells, history, hostProfile ? { ...hostProfile, sizeOf } : undefined)
}

/** The timings in a run folder, or in a JSON report. */
export function readTimings(path: string): Timing[] {
  try {
    const earlier = earlierReport(resolve(path))
    const result = statSync(followPointer(path)).isDirectory()
      ? readRecord(path).result
      : ((earlier === undefined ? readJsonFile(path) : parseJson(earlier, path)) as RunResult)
    return result.cells.filter(hasRun).map(timingOf)
  } catch (error) {
    if (error instanceof UsageError) throw new UsageError(`Cannot read the timings. ${error.message}`)
    const why = codeOf(error) === 'ENOENT' ? 'it does not exist' : (codeOf(error) ?? 'it is not the result of a run')
    throw new UsageError(`Cannot read timings from ${path}: ${why}. Give --timings a run folder, or its result.json.`)
  }
}

function latestTimings(cells: Cell[]): Timing[] {
  // Nobody asked for this record, so nothing about it may stop a run.
  const timings = orElse([], () => readTimings(join(RUNS_FOLDER, LATEST)))
  const names = new Set(cells.map(({ workload }) => workload.name))
  return timings.some(({ workload }) => names.has(workload)) ? timings : []
}

function hasRun({ outcome, trials }: CellResult): boolean {
  return outcome !== 'skipped' && outcome !== 'harness-error' && trials.total > 0
}

function timingOf({ backend, mode, workload, runtime, totalDurationMs, trials, main, workers }: CellResult): Timing {
  const trialMs = totalDurationMs / trials.total
  if (!(trialMs >= 0)) throw new TypeError('A cell has no duration.')
  const binaries = [main, ...workers].flatMap((worker) => worker?.binaries ?? [])
  return { backend, mode, workload, runtime, trialMs, binaries }
}
