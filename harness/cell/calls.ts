import { type CallState, setState } from './call-state.js'
import { describeError, report } from './channel.js'
import { createContext, heartbeat } from './context.js'
import { handlesSince } from './handles.js'
import type { LoadedWorkload } from './load.js'
import { probe } from './probe/hooks.js'
import { ARGUMENTS_FILE, type CellSpec } from './protocol.js'
import { nextTurn } from './timers.js'
import { encodeValue, storeValue, ValueError } from './values.js'

/** A worker that calls until interrupted reports the values that differ from its first ones, up to this much. */
const MAX_CHANGED_BYTES = 32 * 2 ** 20
/** What each counts for beside its own size, so that tiny values are bounded in number too. */
const REPORT_BYTES = 1024

/** Makes a worker go on calling until it is interrupted, or `stop` says so. */
export interface Endless {
  afterFirstCall(): void
  callState: CallState
  stop(): boolean
}

/** Makes one worker's calls, reporting each, and stops at the first error. Says whether there was none. */
export async function makeCalls(
  spec: CellSpec,
  workload: LoadedWorkload,
  worker: number,
  endless?: Endless,
): Promise<boolean> {
  const keepValues =
    spec.keepValues === 'always' || (spec.keepValues === 'unless-opted-out' && workload.compare !== false)
  const firstValues: (Buffer | null)[] = []
  let changedBytes = 0
  const { call } = workload
  return reportCalls(workload, async () => {
    for (let count = 0; endless ? !endless.stop() : count < spec.iterations; count++) {
      const step = count % spec.iterations
      const iteration = spec.baseline?.reversed === 'calls' ? spec.iterations - 1 - step : step
      const repeated = count >= spec.iterations
      const parameters = spec.withArguments ? readArguments(spec) : [createContext(spec, worker, iteration, repeated)]
      if (endless) setState(endless.callState, 'in-call')
      const returned = call(...parameters)
      const value = endless && !isThenable(returned) ? returned : await returned
      if (endless) setState(endless.callState, 'between-calls')
      const bytes = keepValues ? encodeValue(spec, value) : null
      const changed = repeated && bytes !== null && !firstValues[step]?.equals(bytes)
      if (changed) changedBytes += bytes.length + REPORT_BYTES
      if (!repeated || (changed && changedBytes <= MAX_CHANGED_BYTES)) {
        report({ type: 'returned', worker, iteration, value: bytes && storeValue(bytes) })
      } else heartbeat()
      if (count === 0 || count === spec.iterations - 1) await reportLayer(workload)
      if (!endless) continue
      if (!repeated) firstValues[step] = bytes
      if (count === 0) endless.afterFirstCall()
      await nextTurn()
    }
  })
}

/** Reports the start and the end of the calls that `calls` makes, or the error that it throws. Says whether it ended well. */
export async function reportCalls(workload: LoadedWorkload, calls: () => Promise<void>): Promise<boolean> {
  report({ type: 'calling' })
  probe()?.calling()
  try {
    await calls()
    // A rejection that a call left unhandled surfaces only now, and belongs to the calls.
    await nextTurn()
    report({ type: 'called', handles: handlesSince(workload.handlesBefore) })
    return true
  } catch (error) {
    if (workload.excuse?.(error)) return false
    report({ type: 'error', source: error instanceof ValueError ? 'value' : 'call', error: describeError(error) })
    return false
  } finally {
    probe()?.called()
  }
}

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function'

export async function reportLayer({ layer }: LoadedWorkload): Promise<void> {
  if (layer) report({ type: 'layer', layer: String(await layer()).slice(0, 200) })
}

function readArguments(spec: CellSpec): unknown[] {
  const bytes = process.getBuiltinModule('node:fs').readFileSync(`${spec.folder}/${ARGUMENTS_FILE}`)
  return process.getBuiltinModule('node:v8').deserialize(bytes)
}
