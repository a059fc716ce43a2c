// Whether an error in a call that a mode made again is a fault, or only shows that the call cannot be made twice.
import type { Host } from '../host/host.js'
import type { Cell } from '../model/cell.js'
import { MODES } from '../model/modes.js'
import type { Fault } from '../model/trial.js'
import { errorFaults } from '../verdict/endings.js'
import { workerNumbers } from '../verdict/fault.js'
import type { Observations } from '../verdict/observations.js'
import { digest } from '../verdict/signature.js'
import { type BaselineRequest, withSerialRuns } from './baseline.js'

const serialErrors = new WeakMap<Cell, Promise<string[] | null>>()

/** What every worker's calls throw when a serial run makes them again. Empty if none throws, and null if unclear. */
function errorsWhenRepeated(host: Host, request: BaselineRequest): Promise<string[] | null> {
  const { cell } = request
  const errors =
    serialErrors.get(cell) ??
    withSerialRuns(host, request, async (run) => {
      const { seen } = await run(null, false, 'plain')
      const workers = workerNumbers(cell).map((worker) => seen.participant(worker))
      if (workers.every(({ returned }) => returned.length === 2 * cell.iterations)) return []
      const allThrew = workers.every(({ returned, errors }) => returned.length >= cell.iterations && errors.length > 0)
      return allThrew ? errorFaults(cell, seen).map(({ thrown = '' }) => digest(thrown)) : null
    })
  serialErrors.set(cell, errors)
  return errors
}

/** Adds the errors that a tight loop put up with, or drops those that other modes did not, as a serial run decides. */
export async function withRepeatsJudged(
  host: Host,
  request: BaselineRequest,
  seen: Observations,
  faults: Fault[],
): Promise<Fault[]> {
  const { cell } = request
  const { pressure, interrupts, turns } = MODES[cell.mode]
  const { limits, repeatErrors } = seen.pressure
  if (pressure === 'tight-loop' && repeatErrors.size > 0) {
    if ((await errorsWhenRepeated(host, request))?.length !== 0) return faults
    limits.delete('repeat-throws')
    for (const [who, error] of repeatErrors)
      seen.participant(who).errors.push({ source: 'call', error, state: 'calling' })
    return [...faults, ...errorFaults(cell, seen).filter(({ worker }) => repeatErrors.has(worker))]
  }
  const isInRepeat = ({ thrown, worker }: Fault): boolean =>
    thrown !== undefined && seen.participant(worker).returned.length >= cell.iterations
  if (!cell.compareIfPossible || !(interrupts || turns) || !faults.some(isInRepeat)) return faults
  const anyway = (await errorsWhenRepeated(host, request)) ?? []
  const own = faults.filter((fault) => !isInRepeat(fault) || !anyway.includes(digest(fault.thrown ?? '')))
  if (own.length < faults.length) limits.add('repeat-throws')
  return own
}
