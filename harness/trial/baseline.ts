// The serial baseline: the runs that a cell's values, layer and binaries are compared with.

import type { Host } from '../host/host.js'
import type { Cell } from '../model/cell.js'
import type { Fault } from '../model/trial.js'
import type { BaselineFindings } from '../verdict/baseline.js'
import { capitalise, cellFault, faultOf, nameOf } from '../verdict/fault.js'
import { type RequiredBinary, requiredBinaries } from '../verdict/layers.js'
import type { Observations } from '../verdict/observations.js'
import { type BaselineRequest, runSerially, type SerialRun } from './serial-run.js'
import { Values } from './values.js'

export interface Baseline extends BaselineFindings {
  /** Null if values are not to be compared, or cannot be. */
  values: Values | null
  /** Whether cells send their values. They may have to although there is nothing to compare them with. */
  keepValues: boolean
  tolerance: number | null
  layer: string | null
  binaries: RequiredBinary[]
  /** Set if the workload's values differ from one serial run to the next. */
  unrepeatable: Fault | null
  notices: string[]
}

export const NO_BASELINE: Baseline = {
  values: null,
  keepValues: false,
  tolerance: null,
  layer: null,
  binaries: [],
  unrepeatable: null,
  faulty: [],
  lacksValues: false,
  notices: [],
}

/** Cells with the same key share a baseline. */
export function baselineKey(cell: Cell): string {
  const { backend, workload, runtime, workers, iterations, seed, sanitizer, exploratory } = cell
  return JSON.stringify([backend, workload, runtime.path, workers, iterations, seed, sanitizer, exploratory])
}

export async function makeBaseline(host: Host, request: BaselineRequest): Promise<Baseline> {
  const runs: SerialRun[] = []
  const run: Runner = async (reversed, compare) => {
    runs.push(await runSerially(host, request, reversed, compare))
    return runs.at(-1) as SerialRun
  }
  let baseline: Baseline | undefined
  try {
    baseline = await establish(request.cell, run, request.cell.workload.compare !== false)
    return baseline
  } finally {
    for (const { values } of runs) if (values !== baseline?.values) values.close()
  }
}

type Runner = (reversed: SerialRun['reversed'], wantsValues: boolean) => Promise<SerialRun>

async function establish(cell: Cell, run: Runner, wantsValues: boolean): Promise<Baseline> {
  const { name } = cell.workload
  const first = await run(null, wantsValues)
  const { exports, skipped } = first.seen
  const compare = wantsValues && (cell.workload.compare ?? exports?.compare) !== false
  if (skipped !== null) return { ...NO_BASELINE, faulty: faultyAmong([first]) }
  if (first.badValue !== null && cell.exploratory) {
    const notices = [`Values of ${name} were not compared. ${first.badValue}`]
    return { ...(await establish(cell, run, false)), notices }
  }
  // A value that cannot be cloned is the user's to fix, so the cells fail of it too.
  if (!first.isComplete) return { ...unusable(cell, [first], compare), keepValues: first.badValue !== null }

  const tolerance = cell.workload.tolerance ?? exports?.tolerance ?? null
  const differenceIn = (other: SerialRun): Difference | undefined =>
    compare ? differences(other.seen, other.values, first.values, tolerance)[0] : undefined
  // Calls in reverse order expose values that depend on earlier calls. But a workload may set itself up in its first
  // iteration, so if that run goes wrong, another keeps each worker's calls in order.
  const backward = await run('calls', compare)
  const second = backward.isComplete && !differenceIn(backward) ? backward : await run('workers', compare)
  const counted = [first, ...(second === backward || backward.failedInJavaScript ? [] : [backward]), second]
  if (!second.isComplete) return unusable(cell, counted, compare)

  const firstWorker = first.seen.participant(0)
  const baseline: Baseline = {
    ...NO_BASELINE,
    tolerance,
    binaries: requiredBinaries(firstWorker, second.seen.participant(cell.workers - 1), cell.iterations),
    layer: firstWorker.layers[0] ?? null,
    faulty: faultyAmong(counted),
  }
  if (!compare) return baseline
  const difference = differenceIn(second)
  if (!difference) return { ...baseline, values: first.values, keepValues: true, notices: lossNotices(name, first) }
  const message = `Two serial runs of ${name} differ (worker ${difference.who}, ${difference.text}), so it is racy or not repeatable (clocks, salts, counters).`
  if (cell.exploratory) return { ...baseline, notices: [`${message} Its values were not compared.`] }
  const advice = 'If it is meant to vary, set `compare: false`.'
  return { ...baseline, unrepeatable: cellFault('wrong-result', `${message} ${advice}`, { phase: 'call' }) }
}

const faultyAmong = (runs: SerialRun[]): Baseline['faulty'] =>
  runs.flatMap(({ faults, stacks, seen }) => (faults.length > 0 ? [{ faults, stacks, stderr: seen.stderr }] : []))

function unusable(cell: Cell, runs: SerialRun[], compare: boolean): Baseline {
  const outcome = runs.at(-1)?.faults[0]?.outcome
  const notice = `Values of ${cell.workload.name} on ${cell.backend.name} were not compared: its serial baseline ended as ${outcome}.`
  return { ...NO_BASELINE, faulty: faultyAmong(runs), lacksValues: compare, notices: compare ? [notice] : [] }
}

function lossNotices(name: string, { seen, values }: SerialRun): string[] {
  const advice = 'Return plain data to have it compared.'
  if (values.areAllEmptyObjects()) {
    return [`Every value of ${name} is {} once cloned, so comparing them shows nothing. ${advice}`]
  }
  const losses = [...seen.uncompared].join('; ')
  return losses === ''
    ? []
    : [`Parts of ${name}'s values were not compared, as a clone drops them: ${losses}. ${advice}`]
}

interface Difference {
  who: number | null
  text: string
}

function differences(seen: Observations, values: Values, baseline: Values, tolerance: number | null): Difference[] {
  return [...seen.participants.values()].flatMap((one) => {
    const text = values.firstDifference(one, baseline, tolerance)
    return text === null ? [] : { who: one.who, text }
  })
}

export function valueFaults(cell: Cell, seen: Observations, folder: string, baseline: Baseline): Fault[] {
  if (!baseline.values) return baseline.unrepeatable ? [baseline.unrepeatable] : []
  const values = new Values(folder, seen)
  try {
    return differences(seen, values, baseline.values, baseline.tolerance).map(({ who, text }) => {
      const one = seen.participant(who)
      return faultOf(cell, one, 'wrong-result', `${capitalise(nameOf(one))}, ${text} as in the serial run`, {
        phase: 'call',
      })
    })
  } finally {
    values.close()
  }
}
