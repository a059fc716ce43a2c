// Makes the serial baseline: runs in which the main thread makes every worker's calls.

import type { Reversal } from '../cell/protocol.js'
import type { Host } from '../host/host.js'
import { adapterOf } from '../host/runtime/adapters.js'
import type { Cell } from '../model/cell.js'
import { HarnessError } from '../model/errors.js'
import {
  type Baseline,
  establishBaseline,
  judgeSerialRun,
  learnVarying,
  type SerialRun,
  type SerialRunner,
} from '../verdict/establish-baseline.js'
import { instrumentStacks } from '../verdict/evidence.js'
import type { Observations } from '../verdict/observations.js'
import { fullDiskFault } from '../verdict/shortages.js'
import { repeatsCalls } from '../verdict/trial.js'
import { type Difference, differences } from '../verdict/values.js'
import { createArea, isDiskFull, removeArea } from './area.js'
import { withWorkloadLoads } from './failed-loads/explain.js'
import { instrumentsOf } from './instruments/table.js'
import { type LaunchRequest, launchCell } from './launch.js'
import { probed } from './probe.js'
import { describeStacks } from './stacks.js'
import { ReturnedValues } from './values.js'

export type BaselineRequest = Pick<LaunchRequest, 'cell' | 'bundle' | 'env' | 'signal'>

export const needsBaseline = (cell: Cell): boolean => cell.workload.compare !== false || cell.alwaysBaseline === true

/** Of all that a probe can do, only this is kept in the baseline, which would not end without it. */
const releases = ({ probe }: Cell): boolean => probe?.does.includes('release') ?? false

/** Cells with the same key share a baseline. */
export function baselineKey(cell: Cell): string {
  const { backend, workload, runtime, workers, iterations, seed, alwaysBaseline, compareIfPossible } = cell
  const calls = [backend, workload, runtime.path, workers, iterations, seed]
  return JSON.stringify([...calls, instrumentsOf(cell), alwaysBaseline, compareIfPossible, releases(cell)])
}

/** The caller closes the baseline's values. */
export async function makeBaseline(host: Host, request: BaselineRequest): Promise<Baseline<ReturnedValues>> {
  let baseline: Baseline<ReturnedValues> | undefined
  return withSerialRuns(
    host,
    request,
    async (run) => (baseline = await establishBaseline(request.cell, run)),
    (values) => values === baseline?.values,
  )
}

export async function withSerialRuns<T>(
  host: Host,
  request: BaselineRequest,
  work: (run: SerialRunner<ReturnedValues>) => Promise<T>,
  isKept: (values: ReturnedValues) => boolean = () => false,
): Promise<T> {
  const opened: ReturnedValues[] = []
  try {
    return await work(async (...how) => {
      const run = await runSerially(host, request, ...how)
      opened.push(run.values)
      return run
    })
  } finally {
    for (const values of opened) if (!isKept(values)) values.close()
  }
}

/** For each baseline, the parts that a later serial run has shown to be repeatable. */
const confirmed = new WeakMap<Baseline<ReturnedValues>, Set<string>>()

/**
 * Where a trial's values are wrong. A part that differs for the first time may be a clock with coarse steps, or count
 * the calls, so it is held against one more serial run.
 */
export async function compareValues(
  host: Host,
  request: BaselineRequest & { folder: string },
  seen: Observations,
  baseline: Baseline<ReturnedValues>,
): Promise<Difference[]> {
  const { values: expected, tolerance, varying } = baseline
  if (expected === null) return []
  const { cell } = request
  const sure = confirmed.get(baseline) ?? new Set<string>()
  confirmed.set(baseline, sure)
  const values = new ReturnedValues(request.folder, seen)
  try {
    const leavesOut = cell.compareIfPossible === true || repeatsCalls(cell)
    const compare = (): Difference[] => differences(seen, values, expected, tolerance, leavesOut ? varying : undefined)
    const isDoubtful = ({ part, isRepeat }: Difference): boolean =>
      !sure.has(part) && (cell.compareIfPossible === true || (isRepeat && repeatsCalls(cell)))
    const found = compare()
    if (!found.some(isDoubtful)) return found
    await withSerialRuns(host, request, (run) => learnVarying(cell, baseline, run))
    const wrong = compare()
    for (const { part } of wrong) sure.add(part)
    return wrong
  } finally {
    values.close()
  }
}

async function runSerially(
  host: Host,
  request: BaselineRequest,
  reversed: Reversal,
  wantsValues: boolean,
  again?: 'plain' | 'shifted',
): Promise<SerialRun<ReturnedValues>> {
  const plain = asBaseline(request.cell)
  const cell = again === 'shifted' && adapterOf(plain.runtime).isNode ? probed(plain, 'shift') : plain
  const insists = cell.workload.compare === true
  const keepValues = !wantsValues ? 'never' : insists ? 'always' : 'unless-opted-out'
  const folder = createArea()
  try {
    const spec = {
      keepValues,
      baseline: { reversed, evenIfOptedOut: insists || cell.alwaysBaseline === true, twice: again !== undefined },
    } as const
    const { seen, evidence } = await launchCell(host, { ...request, cell, folder, spec })
    const verdict = judgeSerialRun(cell, reversed, seen, evidence)
    // A run with each call twice is not complete as a trial would be, and only its values are used.
    const isBroken = again ? seen.harnessErrors.length > 0 : verdict.harnessError !== null
    if (isBroken) throw new HarnessError(verdict.harnessError ?? '')
    if (verdict.faults.length > 0 && isDiskFull(folder)) throw new HarnessError(fullDiskFault(folder).message)
    const stacks = [...instrumentStacks(evidence), ...(await describeStacks(seen, request.bundle))]
    const faults = await withWorkloadLoads(cell, seen, verdict.faults)
    return { ...verdict, faults, seen, stacks, values: new ReturnedValues(folder, seen) }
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
  return { ...cell, mode: 'serial', plan: null, limits, probe: releases(cell) ? { does: ['release'] } : undefined }
}
