// One run of a serial baseline, in which the main thread makes every worker's calls.
import type { Reversal } from '../cell/protocol.js'
import type { Host } from '../host/host.js'
import type { Cell } from '../model/cell.js'
import { HarnessError } from '../model/errors.js'
import type { Fault, Stack } from '../model/trial.js'
import { layerFaults } from '../verdict/layers.js'
import type { Observations } from '../verdict/observations.js'
import { observedFaults } from '../verdict/verdict.js'
import { createArea, isDiskFull, removeArea } from './area.js'
import { readSanitizer } from './instruments/sanitizer.js'
import { type Attempt, launchCell } from './launch.js'
import { describeStacks } from './stacks.js'
import { Values } from './values.js'

export type BaselineRequest = Pick<Attempt, 'cell' | 'bundle' | 'env' | 'signal'>

export interface SerialRun {
  reversed: Reversal
  seen: Observations
  values: Values
  faults: Fault[]
  stacks: Stack[]
  /** Whether every call returned. The process may still have gone wrong afterwards. */
  isComplete: boolean
  /** Whether its only faults are a call that threw, or that awaits a promise which nothing can settle. */
  failedInJavaScript: boolean
  /** Why a returned value could not be kept. */
  badValue: string | null
}

const WHERE = {
  none: 'In the serial baseline',
  calls: 'In the serial baseline, with the calls in reverse order',
  workers: 'In the serial baseline, with the workers in reverse order',
}

export async function runSerially(
  host: Host,
  request: BaselineRequest,
  reversed: Reversal,
  wantsValues: boolean,
): Promise<SerialRun> {
  const cell = asBaseline(request.cell)
  const insists = cell.workload.compare === true
  const keepValues = !wantsValues ? 'never' : insists ? 'always' : 'unless-opted-out'
  const folder = createArea()
  try {
    const spec = { keepValues, baseline: { reversed, evenIfOptedOut: insists || cell.exploratory === true } } as const
    const seen = await launchCell(host, { ...request, cell, folder, spec })
    const sanitizer = cell.sanitizer && (await readSanitizer(cell.sanitizer, folder, seen))
    const observed = observedFaults(cell, seen)
    const faults = [...(sanitizer?.faults ?? []), ...observed, ...layerFaults(cell, seen, cell.backend.layer, null)]
    const broken = faults.find(({ outcome }) => outcome === 'harness-error')
    if (broken) throw new HarnessError(broken.message)
    if (faults.length > 0 && isDiskFull(folder)) {
      throw new HarnessError(`The disk that holds ${folder} is full. Free some space, or set TMPDIR.`)
    }
    const all = [...seen.participants.values()]
    const isIdle = seen.waits.some(({ tid, kind }) => tid === seen.main.tid && kind === 'events')
    const isJavaScripts = (fault: Fault): boolean =>
      observed.includes(fault) &&
      fault.phase === 'call' &&
      (fault.outcome === 'failed' || (fault.outcome === 'deadlocked' && isIdle))
    return {
      reversed,
      seen,
      faults: faults.map((fault) => ({ ...fault, message: `${WHERE[reversed ?? 'none']}: ${fault.message}` })),
      stacks: [...(sanitizer?.stacks ?? []), ...(await describeStacks(seen, request.bundle))],
      isComplete: seen.finished && all.every((one) => one.who === null || one.state === 'called'),
      failedInJavaScript: faults.every(isJavaScripts),
      badValue: all.flatMap((one) => one.errors).find(({ source }) => source === 'value')?.error.message ?? null,
      values: new Values(folder, seen),
    }
  } finally {
    removeArea(folder)
  }
}

/**
 * The baseline makes the calls of all workers in turn, so it gets the timeout once for each. A single call still gets
 * it only once, so that a hang is not waited for any longer than in the cell.
 */
function asBaseline({ preload: _, ...cell }: Cell): Cell {
  const { timeoutMs, idleTimeoutMs } = cell.limits
  const limits = { ...cell.limits, timeoutMs: timeoutMs * cell.workers, idleTimeoutMs: idleTimeoutMs ?? timeoutMs }
  return { ...cell, mode: 'serial', plan: null, limits }
}
