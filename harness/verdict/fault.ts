// The vocabulary of faults: who was struck, and in which phase.
import type { Cell } from '../model/cell.js'
import { MODES, type WorkerKind } from '../model/modes.js'
import { FAULT_ORDER, type FaultOutcome, type Phase } from '../model/outcome.js'
import type { Fault } from '../model/trial.js'
import type { Participant } from './observations.js'

/** What a verdict needs to know of its cell. */
export type Shape = Pick<Cell, 'mode' | 'plan' | 'workers' | 'iterations' | 'limits'>

export function kindOf({ mode, plan }: Shape, worker: number | null): WorkerKind | 'main' {
  if (worker === null) return 'main'
  const { workers } = MODES[mode]
  return workers === 'mixed' ? (plan?.[worker] ?? 'threads') : workers
}

export const workerNumbers = ({ workers }: Shape): number[] => Array.from({ length: workers }, (_, worker) => worker)

export const nameOf = ({ who }: Participant): string => (who === null ? 'the main thread' : `worker ${who}`)

export function phaseOf(shape: Shape, one: Participant, state = one.state): Phase {
  const ending = kindOf(shape, one.who) === 'threads' ? 'teardown' : 'exit'
  if (one.interrupted) return 'teardown'
  if (state === 'calling') return 'call'
  return state === 'called' || state === 'failed' || one.released ? ending : 'load'
}

/** Such as `while worker 2 was exiting`. */
export function during(one: Participant | null, phase: Phase): string {
  const who = one ? nameOf(one) : 'a worker'
  if (phase === 'load') return `while ${who} was loading the workload`
  if (phase === 'call') return `in a call by ${who}`
  if (phase === 'teardown') return `while ${who} was ${one?.interrupted ? 'being stopped' : 'exiting'}`
  return `while ${one?.who == null ? 'the process' : who} was exiting`
}

/** A fault of the cell as a whole. */
export function cellFault(outcome: FaultOutcome, message: string, more: Partial<Fault> = {}): Fault {
  return {
    // Until the trial's stacks are known.
    signature: outcome,
    outcome,
    phase: null,
    worker: null,
    inMain: false,
    workers: [],
    pid: null,
    signal: null,
    exitCode: null,
    message,
    detail: null,
    ...more,
  }
}

/** A fault of one participant. Where the main thread is every worker, its own faults are theirs too. */
export function faultOf(
  shape: Shape,
  one: Participant,
  outcome: FaultOutcome,
  message: string,
  more: Partial<Fault> = {},
): Fault {
  const workers =
    one.who === null ? workerNumbers(shape).filter((worker) => kindOf(shape, worker) === 'main') : [one.who]
  const place = { worker: one.who, inMain: kindOf(shape, one.who) === 'main', workers, pid: one.pid }
  return cellFault(outcome, message, { phase: phaseOf(shape, one), ...place, ...more })
}

/** The gravest first. Faults with the same outcome keep their order. */
export const bySeverity = (faults: Fault[]): Fault[] =>
  faults.toSorted((a, b) => FAULT_ORDER.indexOf(a.outcome) - FAULT_ORDER.indexOf(b.outcome))

export const capitalise = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

export const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)} MiB`

export function formatMs(ms: number): string {
  return ms < 1000 ? `${ms} ms` : `${ms / 1000} s`
}
