import type { Capacity } from '../host/capacity.js'
import type { Cell } from '../model/cell.js'
import { HarnessError, UsageError } from '../model/errors.js'
import { refuseUnrunnable } from '../plan/matrix/test-files.js'
import { linkLatest } from '../record/folders.js'
import { FORMAT_VERSION, type RecordHeader } from '../record/layout.js'
import { currentProvenance } from '../record/provenance.js'
import { RunState } from '../record/run-state.js'
import { RecordWriter, recording } from '../record/write.js'
import type { RunOptions } from './options.js'
import { reopenRun } from './resume.js'
import { inRunningOrder } from './scheduler/cell-dependencies.js'
import { checkFits } from './scheduler/pool.js'

/** Refuses cells that could never all run. `capacity` is null if they run on other machines. */
export function checkCells(cells: Cell[], capacity: Capacity | null): void {
  refuseUnrunnable(cells.map(({ workload }) => workload))
  const ids = new Set<string>()
  for (const cell of cells) {
    if (ids.has(cell.id)) throw new UsageError(`Two cells have the id ${cell.id}. Give each its own name.`)
    ids.add(cell.id)
    if (capacity && cell.skip === null) checkFits(`The cell ${cell.id}`, cell.workload.resources, capacity)
  }
  // Only a cycle has no running order.
  inRunningOrder(cells)
}

interface OpenRun {
  state: RunState
  writer: RecordWriter | null
  /** Why an optional record could not be started. */
  unrecorded?: string
}

/** The state that a run starts from, and its record if it keeps one. */
export function openRun(cells: Cell[], options: RunOptions): OpenRun {
  if (options.resume) return reopenRun(cells, options)
  const header: RecordHeader = {
    format: 'isomatrix-run',
    formatVersion: FORMAT_VERSION,
    seed: options.seed,
    startedAt: new Date().toISOString(),
    cwd: process.cwd(),
    durationMs: options.durationMs ?? null,
    noSkips: options.noSkips ?? false,
    shard: options.shard ?? null,
    config: options.config ?? null,
    cells,
    provenance: recording(options.out ?? 'a new run folder', () =>
      currentProvenance(cells.map((cell) => cell.workload.file)),
    ),
  }
  const state = new RunState(header)
  try {
    const writer = options.out === null ? null : RecordWriter.create(options.out, header)
    if (writer && movesLatest(options)) recording(writer.folder, () => linkLatest(writer.folder))
    return { state, writer }
  } catch (error) {
    if (!options.recordIsOptional || !(error instanceof HarnessError)) throw error
    return { state, writer: null, unrecorded: error.message }
  }
}

/** Whether this is a new run in a default folder, which becomes `latest` and has old run folders pruned. */
export function movesLatest({ out, resume, aside }: RunOptions): boolean {
  return out === undefined && !resume && !aside
}
