import { detectCapacity } from '../host/capacity.js'
import { distFile } from '../host/paths.js'
import { currentRuntime } from '../host/runtime/adapters.js'
import type { Cell, Runtime } from '../model/cell.js'
import { bareCell } from '../model/cell.js'
import type { TrialResult } from '../model/trial.js'
import { createTrialRunner } from '../trial/runner.js'
import { plainTask, schedule } from './scheduler/schedule.js'

const PROBE_TIMEOUT_MS = 60_000

type RunOn = (cell: Cell, runtime: Runtime) => Promise<TrialResult>

/** Skips the cells whose runtime cannot do their mode even with an empty workload, so that no workload is blamed. */
export async function skipWhatRuntimesCannotDo(cells: Cell[], signal?: AbortSignal): Promise<Cell[]> {
  const own = currentRuntime()
  const foreign = cells.filter(({ runtime, skip, command }) => skip === null && !command && runtime.path !== own.path)
  if (foreign.length === 0) return cells
  const samples = new Map(foreign.map((cell) => [keyOf(cell), cell]))
  const reasons = new Map<string, string | null>()
  const runner = createTrialRunner()
  const attempt: RunOn = (cell, runtime) => runner.run(probeOf(cell, runtime), 0, { signal })
  const probes = [...samples].map(([key, cell]) =>
    plainTask(async () => reasons.set(key, await whyNot(cell, own, attempt))),
  )
  try {
    await schedule(probes, detectCapacity(), signal)
  } catch (error) {
    // A stop is no error here: the run that follows reports it.
    if (!signal?.aborted) throw error
  } finally {
    await runner.close()
  }
  return cells.map((cell) => ({ ...cell, skip: cell.skip ?? reasons.get(keyOf(cell)) ?? null }))
}

/** A skip can hide a fault, so it takes two failures, and proof that the runtime and not the machine is at fault. */
async function whyNot(cell: Cell, own: Runtime, attempt: RunOn): Promise<string | null> {
  if ((await attempt(cell, cell.runtime)).ok) return null
  const { ok, outcome, message } = await attempt(cell, cell.runtime)
  if (ok || !(await attempt(cell, own)).ok) return null
  return `${cell.runtime.label} cannot do the mode ${cell.mode}, even with an empty workload (${outcome}: ${message})`
}

/** What a `random` cell needs of its runtime depends on the kinds of worker in its plan. */
function keyOf({ runtime, mode, plan }: Cell): string {
  return JSON.stringify([runtime.path, mode, [...new Set(plan)].sort()])
}

/** The cell without anything of the user's: a limit or a backend that breaks the mode is theirs to see. */
function probeOf({ mode, plan, workers, seed }: Cell, runtime: Runtime): Cell {
  const limits = { timeoutMs: PROBE_TIMEOUT_MS, idleTimeoutMs: null, maxMemoryBytes: null, coreDumps: false }
  const bare = bareCell(distFile('empty-workload.js'), runtime, limits)
  return { ...bare, mode, plan, seed, workers: plan === null ? Math.min(workers, 2) : workers }
}
