// Whose fault it is when calls that overlap give wrong values: the package's, or the workload's for sharing state.
import type { Cell } from '../model/cell.js'
import { groupBy } from '../model/collections.js'
import type { Flaw } from '../model/flaw.js'
import { MODES } from '../model/modes.js'
import type { TrialResult } from '../model/trial.js'
import { probed } from './probe.js'

const TRIALS = 2

/** Whether a trial has only faults that JavaScript alone can bring about. */
export const hasOnlyPlainFaults = ({ faults }: TrialResult): boolean =>
  faults.length > 0 &&
  faults.every(({ outcome, thrown, inBaseline }) => !inBaseline && (outcome === 'wrong-result' || thrown !== undefined))

export const mayShareState = (cell: Cell, trial: TrialResult): boolean =>
  cell.target !== undefined && MODES[cell.mode].pressure === 'overlap' && hasOnlyPlainFaults(trial)

/**
 * The workload is to blame only if both experiments say so. Its calls go wrong even when the addon's take turns, which
 * clears the addon. They go right when each has the workload's state to itself, which clears the package's JavaScript.
 */
export async function findSharedState(cell: Cell, run: (cell: Cell) => Promise<TrialResult>): Promise<Flaw | null> {
  async function firstFaulty(changed: Cell): Promise<TrialResult> {
    let trial = await run(changed)
    for (let count = 1; count < TRIALS && trial.outcome === 'passed'; count++) trial = await run(changed)
    return trial
  }
  const queued = await firstFaulty(probed(cell, 'queue'))
  if (!hasOnlyPlainFaults(queued)) return null
  const apart = await firstFaulty(probed(cell, 'own-state'))
  const flaw = { kind: 'shared-state', workload: cell.workload.name } as const
  if (apart.outcome === 'passed') {
    const [place = null] = (queued.probeNotes ?? []).flatMap((note) => (note.type === 'queued' && note.place) || [])
    return { ...flaw, what: 'a variable, an object or a file', place }
  }
  // A folder of its own does not help a call whose file lies elsewhere.
  const outside = (apart.probeNotes ?? []).flatMap((note) => (note.type === 'use' && note.scope !== 'ctx' ? note : []))
  const isShared = (uses: typeof outside): boolean => new Set(uses.flatMap(({ iteration }) => iteration ?? [])).size > 1
  const [use] = [...groupBy(outside, ({ name }) => name).values()].find(isShared) ?? []
  return use ? { ...flaw, what: use.name, place: use.place } : null
}
