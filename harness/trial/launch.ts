// From a cell to the process that runs it.

import { randomUUID } from 'node:crypto'
import { realpathSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type CellSpec, monotonicNow, TMP_FOLDER } from '../cell/protocol.js'
import { withAllocatorSettings } from '../host/allocator.js'
import { processHelperFile } from '../host/binaries.js'
import { mergeEnvironments, temporaryFolderVariables } from '../host/environment.js'
import { whyNoGuardedHeap } from '../host/guarded-heap.js'
import type { Host } from '../host/host.js'
import { distFile } from '../host/paths.js'
import { adapterOf } from '../host/runtime/adapters.js'
import { whyNoWatcher } from '../host/watcher.js'
import { type Cell, sanitizersOf } from '../model/cell.js'
import { HarnessError } from '../model/errors.js'
import { MODES } from '../model/modes.js'
import type { InstrumentEvidence } from '../verdict/evidence.js'
import type { Observations } from '../verdict/observations.js'
import { attachInstruments, collectEvidence, instrumentsOf } from './instruments/table.js'
import { watchLoads } from './loads.js'
import { type Bundle, isEsModule } from './prepare/source.js'
import { probeAdditions } from './probe.js'
import { superviseWorkload } from './supervisor/workload.js'
import { foldersAround } from './view/around.js'
import { withRealPaths } from './view/copies.js'
import { replaceStrings } from './view/strings.js'
import { NO_VIEW, openView, type View } from './view/view.js'

const MAX_VALUE_BYTES = 16 * 2 ** 20
/** These select cells. Inside one they would select the cells of any isomatrix that the workload runs. */
export const SELECTORS = ['ISOMATRIX_BACKEND', 'ISOMATRIX_MODE', 'ISOMATRIX_SEED', 'ISOMATRIX_JOBS']

export interface LaunchRequest {
  cell: Cell
  folder: string
  bundle: Bundle | null
  spec: Partial<CellSpec>
  env?: Record<string, string> | undefined
  keep?: boolean | undefined
  /** Set for code that runs once, for its effects. It gets the project itself, and not a view. */
  writesProject?: boolean
  signal?: AbortSignal | undefined
}

interface Launched {
  seen: Observations
  evidence: InstrumentEvidence[]
}

/** Runs a cell in a working area and a view of the project. Rejects with the signal's reason if it was aborted. */
export async function launchCell(host: Host, attempt: LaunchRequest): Promise<Launched> {
  const { cell, folder, signal, writesProject } = attempt
  signal?.throwIfAborted()
  const view = writesProject ? NO_VIEW : openView({ around: foldersAround(cell), folder, shared: cell.sharedFolders })
  try {
    return withRealPaths(await launchInView(host, attempt, view))
  } finally {
    view.close()
  }
}

async function launchInView(
  host: Host,
  { cell, folder, bundle, signal, ...attempt }: LaunchRequest,
  view: View,
): Promise<Launched> {
  const file = bundle ? join(folder, bundle.name) : view.place(cell.workload.file)
  if (bundle) writeFileSync(file, view.placeIn(bundle.code))
  const { mode, workers, iterations, seed, plan, limits } = cell
  if (mode === 'command') throw new HarnessError(`The cell ${cell.id} has the mode "command", but no command.`)
  const forks = (plan ?? [mode]).some((kind) => MODES[kind].forks)
  const { workers: kind, interrupts, reevaluates, sweeps, isPlain } = MODES[mode]
  const main = distFile(isPlain ? 'cell/plain-main.cjs' : 'cell/main.cjs')
  const { runAs } = cell.workload
  const adapter = adapterOf(cell.runtime)
  const spec: CellSpec = {
    ...{ mode, workers, iterations, seed, plan, file, folder, trial: 0 },
    ...(runAs && {
      testFile: { kind: runAs, source: view.place(realpathSync(cell.workload.file)), esm: await isEsModule(file) },
    }),
    traits: { workers: kind, interrupts, reevaluates, sweeps },
    preload: cell.mainLoadsFirst ? view.place(cell.mainLoadsFirst) : null,
    resolveFrom: replaceStrings(structuredClone(cell.workload.resolveFrom ?? null), view.place),
    sourceMaps: bundle !== null,
    token: randomUUID().slice(-12),
    keepValues: 'never',
    maxValueBytes: MAX_VALUE_BYTES,
    baseline: null,
    withArguments: false,
    processHelper: forks ? processHelperFile() : null,
    timeoutMs: limits.timeoutMs,
    ...(!adapter.isNode && { wallClockLead: Date.now() - monotonicNow() }),
    ...attempt.spec,
  }
  const instrumented = withGuardedHeap(withWorkGate(cell))
  const launch = {
    argv: [cell.runtime.path, ...adapter.flags({ forks }), main, JSON.stringify(spec)],
    ...(await attachInstruments(instrumented, environment(instrumented, folder, view, attempt.env), folder, [
      ...watchLoads(cell, folder),
      ...probeAdditions(cell, file, folder, view),
    ])),
    cwd: view.place(process.cwd()),
    ...(view.overlay && { overlay: view.overlay }),
    folder: attempt.keep ? null : folder,
    coreDumps: limits.coreDumps,
  }
  const seen = await superviseWorkload(host, { launch, folder, limits, signal, adapter, token: spec.token })
  if (seen.stop?.reason === 'aborted') throw signal?.reason
  return { seen, evidence: await collectEvidence(instrumented, folder, seen) }
}

/** The watcher holds async work back until a collection has run. Without it the mode still runs, and says so. */
function withWorkGate(cell: Cell): Cell {
  if (!adapterOf(cell.runtime).isNode) return cell
  if (MODES[cell.mode].pressure !== 'collection' || whyNoWatcher(cell.runtime.path) !== null) return cell
  return { ...cell, instruments: [...(cell.instruments ?? []), 'watcher'] }
}

/** Calls come one at a time there, so the guard's changes to timing can hide no race. */
function withGuardedHeap(cell: Cell): Cell {
  if (!adapterOf(cell.runtime).isNode || MODES[cell.mode].pressure !== 'collection') return cell
  const hasAllocator =
    sanitizersOf(cell).some((name) => name !== 'napi') || (cell.backend.env.LD_PRELOAD ?? process.env.LD_PRELOAD)
  if (hasAllocator || whyNoGuardedHeap(cell.runtime.path) !== null) return cell
  return { ...cell, instruments: [...(cell.instruments ?? []), 'heap'] }
}

function environment(
  cell: Cell,
  folder: string,
  view: View,
  extra: Record<string, string> = {},
): Record<string, string> {
  const env = mergeEnvironments(process.env)
  for (const name of SELECTORS) delete env[name]
  const threads =
    cell.plan?.filter((kind) => kind === 'threads').length ?? (MODES[cell.mode].concurrentThreads ? cell.workers : 1)
  Object.assign(env, mergeEnvironments(adapterOf(cell.runtime).env, extra, cell.backend.env))
  Object.assign(replaceStrings(env, view.placeIn), {
    ...temporaryFolderVariables(join(folder, TMP_FOLDER)),
    ISOMATRIX_CELL_THREADS: String(Math.max(threads, 1)),
  })
  return instrumentsOf(cell).includes('heap') ? env : withAllocatorSettings(cell.mode, env)
}
