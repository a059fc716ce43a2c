// Whose fault it is when calls that overlap give wrong values: the package's, or the workload's for sharing state.
import { readFileSync, realpathSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import type { ErrorFacts } from '../cell/protocol.js'
import { orElse } from '../host/or-else.js'
import type { Cell } from '../model/cell.js'
import { groupBy } from '../model/collections.js'
import type { Flaw } from '../model/flaw.js'
import { MODES } from '../model/modes.js'
import type { TrialResult } from '../model/trial.js'
import { isTargets } from '../verdict/tests-reach.js'
import { probed } from './probe.js'

const TRIALS = 2
const FRAME = /^\s+at (?:async )?(?:.*? \()?((?:file:|\/|\w:\\).*):(\d+):(\d+)\)?$/gm

/** Whether a trial has only faults that JavaScript alone can bring about. */
export const hasOnlyPlainFaults = ({ faults }: TrialResult): boolean =>
  faults.length > 0 &&
  faults.every(({ outcome, thrown, inBaseline }) => !inBaseline && (outcome === 'wrong-result' || thrown !== undefined))

/** `at` is the place of the innermost frame in the workload's file. */
function framesIn(stack: string | null | undefined, workload: string) {
  const frames = [...(stack ?? '').matchAll(FRAME)].map(([, source = '', line, column]) => ({
    file: source.startsWith('file:') ? fileURLToPath(source) : source,
    ...{ line: Number(line), column: Number(column) },
  }))
  const at = frames.findIndex(({ file }) => file === orElse(workload, () => realpathSync(workload)))
  return { frames, at }
}

/** Whether an error is the workload's own verdict on a value, and so no refusal by the package. */
export function isOwnCheck({ workload, target }: Cell, { message, stack }: ErrorFacts): boolean {
  const { frames, at } = framesIn(stack, workload.file)
  const [own, inner] = [frames[at], frames.slice(0, at)]
  if (!target || !own || inner.some(({ file }) => isTargets(target, file))) return false
  if (message.startsWith('AssertionError')) return true
  // An error from a binary begins at the workload's line too, but where that calls the binary.
  const code = orElse('', () => readFileSync(own.file, 'utf8')).split('\n')[own.line - 1] ?? ''
  return at === 0 && /^(new )?\w*Error\(/.test(code.slice(own.column - 1))
}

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
  // A call that throws may never come to wait for its turn.
  const { frames, at } = framesIn(queued.faults[0]?.detail, cell.workload.file)
  const thrownAt = frames[at] ? { file: frames[at].file, line: frames[at].line } : null
  const [place = thrownAt] = (queued.probeNotes ?? []).flatMap((note) => (note.type === 'queued' && note.place) || [])
  if (apart.outcome === 'passed') return { ...flaw, what: 'a variable, an object or a file', place }
  // A folder of its own does not help a call whose file lies elsewhere, or that changes a global.
  const outside = (apart.probeNotes ?? []).flatMap((note) => (note.type === 'use' && note.scope !== 'ctx' ? note : []))
  const isShared = (uses: typeof outside): boolean => new Set(uses.flatMap(({ iteration }) => iteration ?? [])).size > 1
  const [use] = [...groupBy(outside, ({ name }) => name).values()].find(isShared) ?? []
  return use ? { ...flaw, what: use.name, place: use.place ?? place } : null
}
