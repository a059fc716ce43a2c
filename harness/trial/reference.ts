// The serial reference runs that a cell's values, layer and binaries are compared with.
import { isDeepStrictEqual } from 'node:util'
import type { Cell } from '../model/cell.js'
import { HarnessError } from '../model/errors.js'
import type { Fault } from '../model/trial.js'
import type { Host } from '../supervisor/host.js'
import type { Observations } from '../supervisor/observations.js'
import { capitalise, cellFault, faultOf, nameOf } from '../verdict/fault.js'
import { type RequiredBinary, requiredBinaries } from '../verdict/layers.js'
import { observedFaults } from '../verdict/verdict.js'
import { createArea, removeArea } from './area.js'
import { type Attempt, launchCell } from './launch.js'
import { decode, Values } from './values.js'

export interface Reference {
  /** Null if values are not to be compared. */
  values: Values | null
  /** Whether cells send their values. They may have to although there is nothing to compare them with. */
  keepValues: boolean
  tolerance: number | null
  layer: string | null
  binaries: RequiredBinary[]
  fault: Fault | null
  notice: string | null
}

export const NO_REFERENCE: Reference = {
  values: null,
  keepValues: false,
  tolerance: null,
  layer: null,
  binaries: [],
  fault: null,
  notice: null,
}

const EMPTY_OBJECT_BYTES = 5

type Request = Pick<Attempt, 'cell' | 'bundle' | 'env' | 'signal'>

/** Cells with the same key share a reference. */
export function referenceKey({
  backend,
  workload,
  runtime,
  workers,
  iterations,
  seed,
  sanitizer,
  exploratory,
}: Cell): string {
  return JSON.stringify([backend, workload, runtime.path, workers, iterations, seed, sanitizer, exploratory])
}

export async function makeReference(host: Host, request: Request): Promise<Reference> {
  const { cell } = request
  const forward = await runSerially(host, request, false, cell.workload.compare !== false)
  try {
    const reference = await completeReference(host, request, forward)
    if (!reference.values) forward.values.close()
    return reference
  } catch (error) {
    forward.values.close()
    throw error
  }
}

async function completeReference(host: Host, request: Request, forward: SerialRun): Promise<Reference> {
  const { cell } = request
  const { exports, skipped } = forward.seen
  const compare = (cell.workload.compare ?? exports?.compare) !== false
  if (skipped !== null) return NO_REFERENCE
  if (forward.fault) {
    // A value that cannot be compared is the user's to fix. `run` lets the cells fail of it, rather than pass unchecked.
    const isBadValue = [...forward.seen.participants.values()].some((one) =>
      one.errors.some(({ source }) => source === 'value'),
    )
    return { ...unusable(cell, forward.fault, compare), keepValues: isBadValue && !cell.exploratory }
  }
  const backward = await runSerially(host, request, true, compare)
  try {
    if (backward.fault) return unusable(cell, backward.fault, compare)
    const first = forward.seen.participant(0)
    const tolerance = cell.workload.tolerance ?? exports?.tolerance ?? null
    const binaries = requiredBinaries(first, backward.seen.participant(cell.workers - 1), cell.iterations)
    const reference = { ...NO_REFERENCE, tolerance, binaries, layer: first.layers[0] ?? null }
    if (!compare) return reference
    const [difference] = differences(backward.seen, backward.values, forward.values, tolerance)
    if (!difference) {
      const notice = isAlwaysEmpty(forward)
        ? `Every value of ${cell.workload.name} is {} once cloned, so comparing them shows nothing. A clone drops private and native state: return plain data.`
        : null
      return { ...reference, values: forward.values, keepValues: true, notice }
    }
    const message = `Two serial runs of ${cell.workload.name} differ (worker ${difference.who}, ${difference.text}), so it is racy or not repeatable (clocks, salts, counters).`
    if (cell.exploratory) return { ...reference, notice: `${message} Its values were not compared.` }
    return {
      ...reference,
      fault: cellFault('wrong-result', `${message} If it is meant to vary, set \`compare: false\`.`, { phase: 'call' }),
    }
  } finally {
    backward.values.close()
  }
}

/** An instance of an addon's class usually clones as `{}`, whatever it holds. */
function isAlwaysEmpty({ seen, values }: SerialRun): boolean {
  const isEmpty = (bytes: Buffer | null): boolean =>
    bytes !== null && bytes.length <= EMPTY_OBJECT_BYTES && isDeepStrictEqual(decode(bytes), {})
  return [...seen.participants.values()].every(({ who, returned }) =>
    returned.every((call) => isEmpty(values.read(who, call))),
  )
}

function unusable(cell: Cell, { outcome, message }: Fault, compare: boolean): Reference {
  if (outcome === 'harness-error') throw new HarnessError(message)
  const notice = `Values of ${cell.workload.name} on ${cell.backend.name} were not compared: its serial reference run ended as ${outcome}.`
  return { ...NO_REFERENCE, notice: compare ? notice : null }
}

interface SerialRun {
  seen: Observations
  values: Values
  fault: Fault | undefined
}

async function runSerially(host: Host, request: Request, reversed: boolean, compare: boolean): Promise<SerialRun> {
  const { preload: _, ...rest } = request.cell
  const cell: Cell = { ...rest, mode: 'serial', plan: null }
  const insists = cell.workload.compare === true
  const keepValues = !compare ? 'never' : insists ? 'always' : 'unless-opted-out'
  const folder = createArea()
  try {
    const seen = await launchCell(host, {
      ...request,
      cell,
      folder,
      spec: { keepValues, reference: { reversed, evenIfOptedOut: insists || cell.exploratory === true } },
    })
    // A process that misbehaves after its last call has still given all its values.
    const hasAllValues =
      seen.finished && [...seen.participants.values()].every((one) => one.who === null || one.state === 'called')
    const fault = observedFaults(cell, seen).find(({ outcome }) => outcome === 'harness-error' || !hasAllValues)
    return { seen, values: new Values(folder, seen), fault }
  } finally {
    removeArea(folder)
  }
}

function differences(
  seen: Observations,
  values: Values,
  reference: Values,
  tolerance: number | null,
): { who: number | null; text: string }[] {
  return [...seen.participants.values()].flatMap((one) => {
    const text = values.firstDifference(one, reference, tolerance)
    return text === null ? [] : { who: one.who, text }
  })
}

export function valueFaults(cell: Cell, seen: Observations, folder: string, reference: Reference): Fault[] {
  if (!reference.values) return reference.fault ? [reference.fault] : []
  const values = new Values(folder, seen)
  try {
    return differences(seen, values, reference.values, reference.tolerance).map(({ who, text }) => {
      const one = seen.participant(who)
      return faultOf(cell, one, 'wrong-result', `${capitalise(nameOf(one))}, ${text} as in the serial run`, {
        phase: 'call',
      })
    })
  } finally {
    values.close()
  }
}
