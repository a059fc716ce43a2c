// Faults that the supervisor ended a workload's trial for, blamed on the workers that were at work.

import type { ThreadWait } from '../host/inspector.js'
import { isInAddon } from '../host/runtime/node-symbols.js'
import type { Fault } from '../model/trial.js'
import { neverStarted } from './endings.js'
import { capitalise, cellFault, during, faultOf, formatMs, kindOf, nameOf, phaseOf, type Shape } from './fault.js'
import type { Observations, Participant } from './observations.js'
import { leakFault, memoryFault, refusalBehindHang } from './processes.js'

export function stopFaults(shape: Shape, seen: Observations): Fault[] {
  const { stop } = seen
  const { idleTimeoutMs } = shape.limits
  const memory = memoryFault(shape.limits, seen, 'The cell')
  const faults = [memory && { ...memory, ...whoWasWorking(shape, seen) }, leakFault(seen, 'The cell')].filter(
    (fault) => fault !== null,
  )

  switch (stop?.reason) {
    case 'timeout':
    case 'deadlock':
    case 'lingered':
      return [...faults, ...hangFaults(shape, seen, stop.reason)]
    case 'idle': {
      const one = seen.participant(stop.who)
      const message = `No call returned and no heartbeat came from ${nameOf(one)} for ${formatMs(idleTimeoutMs ?? 0)}, the idle timeout${stateOf(waitOf(seen, one))}`
      return [...faults, faultOf(shape, one, 'timed-out', message)]
    }
    case 'damaged':
      return [...faults, cellFault('failed', stop.message, { phase: 'call' })]
    default:
      return faults
  }
}

function whoWasWorking(shape: Shape, seen: Observations): Partial<Fault> {
  const working = seen.working()
  const [first] = working
  return {
    phase: first ? phaseOf(shape, first) : null,
    worker: working.length === 1 ? (first?.who ?? null) : null,
    inMain: working.some((one) => one.pid === seen.main.pid),
    workers: working.flatMap((one) => one.who ?? []),
  }
}

function hangFaults(shape: Shape, seen: Observations, reason: 'timeout' | 'deadlock' | 'lingered'): Fault[] {
  const refusal = refusalBehindHang(seen)
  if (refusal) return [refusal]
  const unborn = seen.everyone.find((one) => one.state === 'unborn' && one.pid !== null && !seen.isGone(one))
  if (unborn && reason === 'deadlock') return [neverStarted(unborn, 'it hung before running any code')]

  // After process.exit(), the end of a worker is not reported. One whose thread is gone is no longer working.
  const working = seen.working().filter((one) => seen.waits.length === 0 || waitOf(seen, one))
  if (working.length > 0) return working.map((one) => hung(shape, seen, one, reason === 'deadlock'))
  const leaving = seen.leaving()
  if (leaving.length === 0) return [hungBetweenSteps(shape, seen, reason === 'deadlock')]
  return leaving.map((one) => {
    // An idle event loop that will not end has an open handle. Anything else that cannot wake is a deadlock.
    const isBlocked = reason === 'deadlock' && (one.exiting || waitOf(seen, one)?.kind === 'lock')
    return isBlocked ? hung(shape, seen, one, true) : lingered(shape, seen, one)
  })
}

/** No worker was in the workload's code, or on its way out. */
function hungBetweenSteps(shape: Shape, seen: Observations, isDeadlock: boolean): Fault {
  const phase = seen.everyone.some((one) => one.at.calling !== null) ? 'call' : 'load'
  const what = isDeadlock ? 'Stuck' : `Killed at the timeout of ${formatMs(shape.limits.timeoutMs)}`
  const when = phase === 'load' ? 'before any call had begun' : 'with no call in progress'
  const state = waitOf(seen, seen.main)?.description
  const message = `${what}, ${when}${state ? `; the main thread was ${state}` : ''}`
  return faultOf(shape, seen.main, isDeadlock ? 'deadlocked' : 'timed-out', message, { phase })
}

function hung(shape: Shape, seen: Observations, one: Participant, isDeadlock: boolean): Fault {
  const phase = one.who === null && seen.finished ? 'exit' : phaseOf(shape, one)
  const wait = waitOf(seen, one)
  if (!isDeadlock) {
    const message = `Killed at the timeout of ${formatMs(shape.limits.timeoutMs)}, ${during(one, phase)}${stateOf(wait)}`
    return faultOf(shape, one, 'timed-out', message, { phase })
  }
  // An addon can run an event loop of its own inside a synchronous call.
  const frames = seen.stacks.find(({ tid }) => tid === one.tid)?.frames ?? []
  const inAddon = frames.some(isInAddon)
  const isPromise = wait?.kind === 'events' && !inAddon && (phase === 'load' || phase === 'call')
  const state =
    inAddon && wait?.kind === 'events' ? 'in an event loop run by an addon' : (wait?.description ?? 'blocked')
  const what = isPromise
    ? 'it awaits a promise that nothing can settle'
    : `it is ${state}, and no thread is left to wake it`
  return faultOf(shape, one, 'deadlocked', `Stuck ${during(one, phase)}: ${what}`, { phase })
}

function lingered(shape: Shape, seen: Observations, one: Participant): Fault {
  const onThread = seen.everyone.filter((other) => other === one || (one.tid !== null && other.tid === one.tid))
  const handles = [...new Set(onThread.flatMap((other) => other.handles))]
  const wait = waitOf(seen, one)
  const holder =
    handles.length > 0
      ? handles.join(', ')
      : 'a handle that Node does not list, such as a thread-safe function or a worker'
  const why =
    one.exiting || (wait && wait.kind !== 'events' && handles.length === 0)
      ? stateOf(wait)
      : `. It is held open by: ${holder}. Close or unref it`
  const subject = one.who === null ? 'the process' : nameOf(one)
  return faultOf(shape, one, 'lingered', `${capitalise(subject)} finished its calls but would not exit${why}`, {
    phase: kindOf(shape, one.who) === 'threads' ? 'teardown' : 'exit',
  })
}

const waitOf = (seen: Observations, one: Participant): ThreadWait | undefined =>
  seen.waits.find(({ tid }) => tid === one.tid)
const stateOf = (wait: ThreadWait | undefined): string => (wait ? `; it was ${wait.description}` : '')
