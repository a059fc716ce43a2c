// What serial runs establish: the values, layer and binaries that a cell's trials are compared with.

import type { Reversal } from '../cell/protocol.js'
import type { Cell } from '../model/cell.js'
import { someOf } from '../model/quantities.js'
import type { Stack } from '../model/stack.js'
import type { Fault } from '../model/trial.js'
import type { BaselineFindings } from './baseline.js'
import { type InstrumentEvidence, instrumentFaults } from './evidence.js'
import { cellFault, workerNumbers } from './fault.js'
import { layerFaults, type RequiredBinary, requiredBinaries } from './layers.js'
import type { Observations } from './observations.js'
import { type Comparable, type Difference, differences } from './values.js'
import { familyOf, seldomDiffering, Varying } from './varying.js'
import { observedFaults } from './verdict.js'

/** `V` is the type that stores a run's values. */
export interface SerialRun<V> extends SerialVerdict {
  seen: Observations
  values: V
  stacks: Stack[]
}

/** With `again`, every call is made twice. If that is `shifted`, the clocks jump as well. */
export type SerialRunner<V> = (
  reversed: Reversal,
  wantsValues: boolean,
  again?: 'plain' | 'shifted',
) => Promise<SerialRun<V>>

export interface Baseline<V> extends BaselineFindings {
  /** Null if values are not to be compared, or cannot be. */
  values: V | null
  /** Whether trials keep their values. They do even with none to compare with, if keeping one is what failed here. */
  keepValues: boolean
  tolerance: number | null
  /** It grows as later serial runs show more. */
  varying: Varying
  layer: string | null
  binaries: RequiredBinary[]
  /** Set if the workload's values differ from one serial run to the next. */
  unrepeatable: Fault | null
  /** Whether every call returned when they were made in reverse order. */
  bearsAnyOrder: boolean
  notices: string[]
}

export const NO_BASELINE: Baseline<never> = {
  values: null,
  keepValues: false,
  tolerance: null,
  varying: new Varying(),
  layer: null,
  binaries: [],
  unrepeatable: null,
  bearsAnyOrder: false,
  faulty: [],
  lacksValues: false,
  notices: [],
}

/** Decides which serial runs are needed, has `run` make them, and draws the baseline from them. */
export async function establishBaseline<V extends Comparable<V>>(
  cell: Cell,
  run: SerialRunner<V>,
  wantsValues = cell.workload.compare !== false,
): Promise<Baseline<V>> {
  const { name } = cell.workload
  const first = await run(null, wantsValues)
  const { exports, skipped } = first.seen
  const compare = wantsValues && (cell.workload.compare ?? exports?.compare) !== false
  if (skipped !== null) return { ...NO_BASELINE, faulty: faultyAmong([first]) }
  if (first.badValue !== null && cell.compareIfPossible) {
    const notices = [`Values of ${name} were not compared. ${first.badValue}`]
    return { ...(await establishBaseline(cell, run, false)), notices }
  }
  // A value that cannot be cloned is the user's to fix. Trials then try to keep their values too, and fail the same way.
  if (!first.isComplete) return { ...unusable(cell, [first], compare), keepValues: first.badValue !== null }

  const tolerance = cell.workload.tolerance ?? exports?.tolerance ?? null
  const differenceIn = (other: SerialRun<V>): Difference | undefined =>
    compare ? differences(other.seen, other.values, first.values, tolerance)[0] : undefined
  // Calls in reverse order expose values that depend on earlier calls. But a workload may set itself up in its first
  // iteration, so if that run goes wrong, another keeps each worker's calls in order.
  const backward = await run('calls', compare)
  const second = backward.isComplete && !differenceIn(backward) ? backward : await run('workers', compare)
  const counted = [first, ...(second === backward || backward.failedInJavaScript ? [] : [backward]), second]
  if (!second.isComplete) return unusable(cell, counted, compare)

  const firstWorker = first.seen.participant(0)
  const baseline: Baseline<V> = {
    ...NO_BASELINE,
    tolerance,
    varying: new Varying(),
    binaries: requiredBinaries(firstWorker, second.seen.participant(cell.workers - 1), cell.iterations),
    layer: firstWorker.layers[0] ?? null,
    faulty: faultyAmong(counted),
    bearsAnyOrder: backward.isComplete,
  }
  if (!compare) return baseline
  const difference = differenceIn(second)
  const compared = { ...baseline, values: first.values, keepValues: true, notices: lossNotices(name, first) }
  if (!difference) return compared
  if (!cell.compareIfPossible) {
    const message = `Two serial runs of ${name} differ (worker ${difference.who}, ${difference.text}), so it is racy or not repeatable (clocks, salts, counters). If it is meant to vary, set \`compare: false\`.`
    return { ...baseline, unrepeatable: cellFault('wrong-result', message, { phase: 'call' }) }
  }

  const { varying } = baseline
  const found = allDifferences(second, first.values, tolerance)
  const seldom = seldomDiffering(found, cell.workers * cell.iterations)
  if (seldom.length > 0) {
    // What follows from the order of the calls is the same in that order again. What follows a clock changes with it.
    const unordered = allDifferences(await run('workers', true), second.values, tolerance).map(({ part }) => part)
    const doubtful = seldom.filter((part) => unordered.includes(part))
    const shifted = doubtful.length > 0 ? await learnVarying(cell, compared, run) : []
    varying.unsteady ??= doubtful.find((part) => !shifted.includes(familyOf(part))) ?? null
  }
  for (const { part } of found) varying.always.add(part)
  return varying.always.has('value') ? { ...compared, values: null, keepValues: false } : compared
}

const allDifferences = <V extends Comparable<V>>(run: SerialRun<V>, baseline: V, tolerance: number | null) =>
  run.seen.everyone.flatMap((one) => [...run.values.differencesOf(one, baseline, tolerance)])

/**
 * Makes one more serial run, with each call twice, and adds the parts that vary in it to the baseline. No call meets
 * another there, so a race between threads or calls cannot pass for such a part. Gives those that changed in most calls.
 */
export async function learnVarying<V extends Comparable<V>>(
  cell: Cell,
  { values, tolerance, varying }: Baseline<V>,
  run: SerialRunner<V>,
): Promise<string[]> {
  if (values === null) return []
  const calls = cell.workers * cell.iterations
  const madeAll = ({ seen }: SerialRun<V>): boolean =>
    workerNumbers(cell).every((worker) => seen.participant(worker).returned.length >= cell.iterations)
  const shifted = cell.compareIfPossible ? await run(null, true, 'shifted') : null
  // A workload with a deadline of its own may not bear clocks that jump.
  const found = allDifferences(
    shifted && madeAll(shifted) ? shifted : await run(null, true, 'plain'),
    values,
    tolerance,
  )
  for (const { part, isRepeat } of found) if (isRepeat) varying.whenRepeated.add(part)
  if (!cell.compareIfPossible) return []
  const changed = found.filter(({ isRepeat }) => !isRepeat)
  const seldom = seldomDiffering(changed, calls)
  varying.unsteady ??= seldom.find((part) => !varying.always.has(part)) ?? null
  for (const { part } of changed) varying.always.add(part)
  return changed.flatMap(({ part }) => (seldom.includes(part) ? [] : familyOf(part)))
}

/** Says which parts of the values were left out. */
export function varyingNotices(name: string, { always, whenRepeated }: Varying, repeats: boolean): string[] {
  const list = (parts: string[]): string => someOf([...new Set(parts.map(familyOf))], 5)
  const repeated = whenRepeated.all.filter((part) => repeats && !always.has(part))
  return [
    always.has('value')
      ? `Two serial runs of ${name} differ, as with salts or clocks, so its values were not compared.`
      : always.all.length > 0 &&
        `Serial runs of ${name} differ in ${list(always.all)}, as with clocks or ids. All else in its values was compared.`,
    repeated.length > 0 &&
      `A call that is made again with the same ctx changes ${list(repeated)}, so that was not compared in repeated calls.`,
  ].filter((notice) => notice !== false)
}

const faultyAmong = (runs: SerialRun<unknown>[]): BaselineFindings['faulty'] =>
  runs.flatMap(({ faults, stacks, seen }) => (faults.length > 0 ? [{ faults, stacks, stderr: seen.stderr }] : []))

function unusable(cell: Cell, runs: SerialRun<unknown>[], compare: boolean): Baseline<never> {
  const outcome = runs.at(-1)?.faults[0]?.outcome
  const notice = `Values were not compared, since ${cell.workload.name} also had a fault (${outcome}) on the main thread alone.`
  return { ...NO_BASELINE, faulty: faultyAmong(runs), lacksValues: compare, notices: compare ? [notice] : [] }
}

function lossNotices<V extends Comparable<V>>(name: string, { seen, values }: SerialRun<V>): string[] {
  const advice = 'Return plain data to have it compared.'
  if (values.areAllEmptyObjects()) {
    return [`Every value of ${name} is {} once cloned, so comparing them shows nothing. ${advice}`]
  }
  const losses = [...seen.uncompared].join('; ')
  return losses === ''
    ? []
    : [`Parts of ${name}'s values were not compared, as a clone drops them: ${losses}. ${advice}`]
}

export interface SerialVerdict {
  faults: Fault[]
  /** Set if the harness failed, so that the run says nothing about the workload. */
  harnessError: string | null
  /** Whether every call returned. The process may still have gone wrong afterwards. */
  isComplete: boolean
  /** Whether its only faults are a call that threw, or that awaits a promise which nothing can settle. */
  failedInJavaScript: boolean
  /** Why a returned value could not be kept. */
  badValue: string | null
}

const WHERE = {
  none: 'On the main thread alone',
  calls: 'On the main thread alone, with the calls in reverse order',
  workers: "On the main thread alone, with the workers' calls in reverse order",
}

/** The verdict on one run of a serial baseline. */
export function judgeSerialRun(
  cell: Cell,
  reversed: Reversal,
  seen: Observations,
  evidence: InstrumentEvidence[],
): SerialVerdict {
  const observed = observedFaults(cell, seen)
  const faults = [...instrumentFaults(evidence), ...observed, ...layerFaults(cell, seen, cell.backend.layer, null)]
  const isInJavaScript = (fault: Fault): boolean =>
    observed.includes(fault) &&
    fault.phase === 'call' &&
    (fault.outcome === 'failed' || (fault.outcome === 'deadlocked' && seen.isMainIdle))
  return {
    faults: faults.map((fault) => ({ ...fault, message: `${WHERE[reversed ?? 'none']}: ${fault.message}` })),
    harnessError: faults.find(({ outcome }) => outcome === 'harness-error')?.message ?? null,
    isComplete: seen.finished && seen.everyone.every((one) => one.who === null || one.state === 'called'),
    failedInJavaScript: faults.every(isInJavaScript),
    badValue:
      seen.everyone.flatMap((one) => one.errors).find(({ source }) => source === 'value')?.error.message ?? null,
  }
}
