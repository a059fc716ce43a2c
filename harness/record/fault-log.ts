// The distinct faults of a run. A cell's result shows one trial, but its other trials may have failed in other ways.
import type { Cell } from '../model/cell.js'
import type { Fault, TrialResult, UnawaitedCall } from '../model/trial.js'
import { type Facts, factsOf, isFault } from '../verdict/facts.js'

/** One fault in one cell, with the first trial that showed it. */
export interface Occurrence {
  cell: Cell
  trial: TrialResult
  facts: Facts
  /** The numbers of the trials that showed it. */
  trials: number[]
}

/** A call that a test file of this trial left running. */
export interface LeftRunning {
  cell: Cell
  trial: number
  call: UnawaitedCall
}

/** An error's message can differ in every trial. */
export const MOST_PER_CELL = 50

/** The signature, and what else decides whether a fault fails the run or counts against a use. */
export const occurrenceKey = ({ signature, outcome, phase, condition, inBaseline, suspected }: Fault): string =>
  JSON.stringify([signature, outcome, phase, condition, inBaseline, suspected])

export class FaultLog {
  readonly unawaited: LeftRunning[] = []
  readonly #byCell = new Map<string, Map<string, Occurrence>>()

  add(cell: Cell, trial: TrialResult): void {
    for (const call of trial.unawaitedCalls ?? []) this.unawaited.push({ cell, trial: trial.trial, call })
    for (const fault of trial.faults.filter(isFault)) {
      const kinds = this.#byCell.get(cell.id) ?? new Map<string, Occurrence>()
      this.#byCell.set(cell.id, kinds)
      const key = occurrenceKey(fault)
      const trials = kinds.get(key)?.trials
      if (trials === undefined && kinds.size < MOST_PER_CELL)
        kinds.set(key, { cell, trial, facts: factsOf(fault, trial, cell.mode), trials: [trial.trial] })
      else if (trials && trials.at(-1) !== trial.trial) trials.push(trial.trial)
    }
  }

  of(cellId: string): Occurrence[] {
    return [...(this.#byCell.get(cellId)?.values() ?? [])]
  }
}

/** How many trials showed any of these. */
export const trialCount = (occurrences: Occurrence[]): number =>
  new Set(occurrences.flatMap(({ cell, trials }) => trials.map((trial) => `${trial} ${cell.id}`))).size
