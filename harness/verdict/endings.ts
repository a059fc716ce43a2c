// Faults in how a workload's threads and processes ended, and errors that they reported.

import type { Crash } from '../host/host.js'
import { isBrokenChannel, isHeapError } from '../host/runtime/node.js'
import { givenChosenCode, killerOf, type ProcessEnding } from '../model/ending.js'
import type { Phase } from '../model/outcome.js'
import type { Fault } from '../model/trial.js'
import { capitalise, cellFault, during, faultOf, kindOf, nameOf, phaseOf, type Shape, workerNumbers } from './fault.js'
import type { Observations, Participant } from './observations.js'
import { childFault, deathFault, heapMessage, lostProcess } from './processes.js'
import { refusedProcess } from './shortages.js'

const SHORTAGES = ['EMFILE', 'ENFILE', 'EAGAIN', 'ENOMEM']
const LIMITS_ADVICE = 'Check the limits on processes, descriptors and memory.'

export function errorFaults(shape: Shape, seen: Observations): Fault[] {
  return [...seen.participants.values()].flatMap((one) =>
    one.errors
      .filter((entry) => !isLostParent(seen, one, entry))
      .map(({ source, error, state }) => {
        const summary = error.message.split('\n')[0]
        // The workload has opened next to nothing yet, so the shortage is the machine's.
        if (source === 'load' && (error.code === 'EMFILE' || error.code === 'ENFILE')) {
          return cellFault(
            'harness-error',
            `Too few file descriptors to load the workload (${summary}). Raise \`ulimit -n\`.`,
          )
        }
        // The main thread has run nothing but the harness.
        if (one.who === null && state === 'starting' && SHORTAGES.includes(error.code ?? '')) {
          return cellFault('harness-error', `A worker could not start (${summary}). ${LIMITS_ADVICE}`)
        }
        const refusal = refusedProcess(error)
        if (refusal) return refusal
        const phase = source === 'uncaught' ? phaseOf(shape, one, state) : source === 'load' ? 'load' : 'call'
        const message = `${source === 'uncaught' ? 'Uncaught ' : ''}${summary} (${during(one, phase)})`
        return faultOf(shape, one, 'failed', message, {
          phase,
          thrown: summary ?? '',
          detail: source === 'value' ? null : (error.stack ?? error.message),
        })
      }),
  )
}

/** Whether a worker process outlived a main process that ended early. That ending is a fault in its own right. */
function isOrphan(seen: Observations, one: Participant): boolean {
  return !seen.finished && seen.exits.has(seen.main.pid ?? 0) && one.pid !== seen.main.pid && one.ended === null
}

/** An orphan fails when it next writes to its parent. That is the harness's channel breaking, not the workload. */
function isLostParent(seen: Observations, one: Participant, { source, error }: Participant['errors'][number]): boolean {
  return source === 'uncaught' && isBrokenChannel(error) && isOrphan(seen, one)
}

export function endingFaults(shape: Shape, seen: Observations): Fault[] {
  const faults: (Fault | null)[] = []
  const owners = new Set<number | null>()
  for (const one of seen.participants.values()) {
    const kind = kindOf(shape, one.who)
    if (kind === 'threads') faults.push(threadFault(shape, seen, one))
    else if (kind !== 'main' || one.who === null) {
      owners.add(one.pid)
      const ending = seen.exits.get(one.pid ?? 0) ?? one.ended
      // An orphan exits as soon as its parent is gone, which is no fault of its own.
      if (ending && !(killerOf(ending) === null && isOrphan(seen, one)))
        faults.push(processFault(shape, seen, one, ending))
    }
  }
  for (const [pid, exit] of seen.exits) {
    const signal = killerOf(exit)
    if (owners.has(pid) || signal === null) continue
    faults.push(
      seen.ownProcesses.has(pid)
        ? lostProcess(seen, pid, signal, 'the fork server')
        : childFault(seen, pid, 'the workload'),
    )
  }
  return faults.filter((fault) => fault !== null)
}

function threadFault(shape: Shape, seen: Observations, one: Participant): Fault | null {
  if (!one.ended) {
    // In `exit-busy` the process can end before the main thread has heard that a worker quit.
    const quit = one.exiting && one.state === 'calling' && !one.interrupted
    return quit ? exitFault(shape, one, one.exitingWith, false) : null
  }
  const { exitCode, error } = one.ended
  if (error && isHeapError(error)) {
    return faultOf(shape, one, 'out-of-memory', heapMessage(seen, during(one, phaseOf(shape, one))))
  }
  if (one.state === 'unborn') return neverStarted(one, error?.message ?? `exit code ${exitCode}`)
  return one.interrupted ? null : exitFault(shape, one, exitCode, one.state === 'called')
}

function processFault(shape: Shape, seen: Observations, owner: Participant, ending: ProcessEnding): Fault | null {
  const { exitCode } = ending
  // In a serial cell, the main thread speaks as each worker in turn.
  const quitter = [...seen.participants.values()].find(
    (one) => one.pid === owner.pid && one.threadId === 0 && one.exiting,
  )
  const signal = killerOf(givenChosenCode(ending, quitter?.exitingWith ?? null))
  if (owner.state === 'unborn') {
    const printed = seen.stderr.trim().split('\n').slice(0, 4).join(' ')
    return neverStarted(owner, owner.ended?.error?.message ?? `${signal ?? `exit code ${exitCode}`}; ${printed}`)
  }
  const isMain = owner.who === null
  const crash = seen.crashOf(owner.pid)
  const inside = [...seen.participants.values()].filter((one) => one.pid === owner.pid && !one.ended)
  const { blamed, phase } = isMain ? blame(shape, seen, inside, crash) : { blamed: owner, phase: phaseOf(shape, owner) }
  const struck = isMain
    ? workerNumbers(shape).filter((worker) => ['main', 'threads'].includes(kindOf(shape, worker)))
    : [owner.who as number]
  // A thread can crash after Node has reported its exit, in a destructor. Otherwise workers that had ended are spared.
  const workers = struck.filter((worker) => !isMain || worker === blamed?.who || !seen.participants.get(worker)?.ended)
  const place = { phase, worker: blamed?.who ?? null, inMain: isMain, workers, pid: owner.pid, signal, exitCode }

  if (signal === null) {
    if (!isMain) return exitFault(shape, owner, exitCode, owner.state === 'called')
    if (
      inside.some((one) => kindOf(shape, one.who) === 'main' && hasUncaught(one)) ||
      (seen.finished && exitCode === 0)
    )
      return null
    const when = seen.finished
      ? 'after finishing its calls'
      : `${during(blamed, phase)}, before its calls were finished`
    return cellFault('exited', `The process exited with code ${exitCode} ${when}`, place)
  }
  const nativeThread = crash && !seen.occupants.has(crash.tid) ? crash.name : undefined
  return deathFault(seen, owner.pid, signal, { when: during(blamed, phase), place, nativeThread })
}

/** Who and what to blame when the main process, which may hold many workers, ends. */
function blame(
  shape: Shape,
  seen: Observations,
  inside: Participant[],
  crash: Crash | undefined,
): { blamed: Participant | null; phase: Phase } {
  const faulting = crash && seen.occupants.get(crash.tid)
  if (faulting && faulting.who !== null) return { blamed: faulting, phase: phaseOf(shape, faulting) }
  const working = inside.filter((one) => (one.state === 'loading' || one.state === 'calling') && !one.interrupted)
  const [first] = working
  if (faulting && working.includes(faulting)) return { blamed: faulting, phase: phaseOf(shape, faulting) }
  if (first) return { blamed: working.length === 1 && !faulting ? first : null, phase: phaseOf(shape, first) }
  if (inside.some((one) => one.interrupted || one.released) && !(faulting && seen.finished))
    return { blamed: null, phase: 'teardown' }
  if (seen.finished) return { blamed: seen.main, phase: 'exit' }
  return {
    blamed: null,
    phase: [...seen.participants.values()].some((one) => one.at.calling !== null) ? 'teardown' : 'load',
  }
}

function exitFault(shape: Shape, one: Participant, exitCode: number | null, finished: boolean): Fault | null {
  // An error has been reported already, and it is why the worker stopped.
  if (hasUncaught(one) || ((finished || one.state === 'failed') && exitCode === 0)) return null
  const when = finished ? 'after finishing its calls' : `after ${one.returned.length} of ${shape.iterations} calls`
  return faultOf(shape, one, 'exited', `${capitalise(nameOf(one))} exited with code ${exitCode} ${when}`, {
    exitCode,
    detail: one.ended?.error?.stack ?? null,
  })
}

const hasUncaught = (one: Participant): boolean => one.errors.some(({ source }) => source === 'uncaught')

/** A participant that ended or hung before any of the workload ran in it is the harness's failure. */
export function neverStarted(one: Participant, why: string): Fault {
  const who = one.who === null ? 'Node' : `Worker ${one.who}`
  return cellFault('harness-error', `${who} could not start (${why.trim()}). ${LIMITS_ADVICE}`)
}
