// Makes the serial baseline: runs in which the main thread makes every worker's calls.
import type { Reversal } from '../cell/protocol.js'
import type { Host } from '../host/host.js'
import type { Cell } from '../model/cell.js'
import { HarnessError } from '../model/errors.js'
import { type Baseline, establishBaseline, judgeSerialRun, type SerialRun } from '../verdict/establish-baseline.js'
import { instrumentStacks } from '../verdict/evidence.js'
import { fullDiskFault } from '../verdict/shortages.js'
import { createArea, isDiskFull, removeArea } from './area.js'
import { instrumentsOf } from './instruments/table.js'
import { type Attempt, launchCell } from './launch.js'
import { describeStacks } from './stacks.js'
import { Values } from './values.js'

type BaselineRequest = Pick<Attempt, 'cell' | 'bundle' | 'env' | 'signal'>

export const needsBaseline = (cell: Cell): boolean => cell.workload.compare !== false || cell.alwaysBaseline === true

/** Cells with the same key share a baseline. */
export function baselineKey(cell: Cell): string {
  const { backend, workload, runtime, workers, iterations, seed, alwaysBaseline, compareIfPossible } = cell
  const calls = [backend, workload, runtime.path, workers, iterations, seed]
  return JSON.stringify([...calls, instrumentsOf(cell), alwaysBaseline, compareIfPossible])
}

/** The caller closes the baseline's values. */
export async function makeBaseline(host: Host, request: BaselineRequest): Promise<Baseline<Values>> {
  const opened: Values[] = []
  let baseline: Baseline<Values> | undefined
  try {
    baseline = await establishBaseline(request.cell, async (reversed, wantsValues) => {
      const run = await runSerially(host, request, reversed, wantsValues)
      opened.push(run.values)
      return run
    })
    return baseline
  } finally {
    for (const values of opened) if (values !== baseline?.values) values.close()
  }
}

async function runSerially(
  host: Host,
  request: BaselineRequest,
  reversed: Reversal,
  wantsValues: boolean,
): Promise<SerialRun<Values>> {
  const cell = asBaseline(request.cell)
  const insists = cell.workload.compare === true
  const keepValues = !wantsValues ? 'never' : insists ? 'always' : 'unless-opted-out'
  const folder = createArea()
  try {
    const spec = {
      keepValues,
      baseline: { reversed, evenIfOptedOut: insists || cell.alwaysBaseline === true },
    } as const
    const { seen, evidence } = await launchCell(host, { ...request, cell, folder, spec })
    const verdict = judgeSerialRun(cell, reversed, seen, evidence)
    if (verdict.harnessError !== null) throw new HarnessError(verdict.harnessError)
    if (verdict.faults.length > 0 && isDiskFull(folder)) throw new HarnessError(fullDiskFault(folder).message)
    const stacks = [...instrumentStacks(evidence), ...(await describeStacks(seen, request.bundle))]
    return { ...verdict, seen, stacks, values: new Values(folder, seen) }
  } finally {
    removeArea(folder)
  }
}

/**
 * The baseline makes the calls of all workers in turn, so it gets the timeout once for each. A single call still gets
 * it only once, so that a hang is not waited for any longer than in the cell.
 */
function asBaseline({ mainLoadsFirst: _, ...cell }: Cell): Cell {
  const { timeoutMs, idleTimeoutMs } = cell.limits
  const limits = { ...cell.limits, timeoutMs: timeoutMs * cell.workers, idleTimeoutMs: idleTimeoutMs ?? timeoutMs }
  return { ...cell, mode: 'serial', plan: null, limits }
}
