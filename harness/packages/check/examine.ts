// Finds out, before the grid runs, what a workload does by itself: whether it reaches the addon, and whether it gets in
// its own way. Evidence says which experiments are worth making, and only an experiment finds a flaw.

import { basename } from 'node:path'
import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import { adapterOf } from '../../host/runtime/adapters.js'
import { type Cell, OUTSIDE } from '../../model/cell.js'
import { groupBy } from '../../model/collections.js'
import { type Flaw, flawWords } from '../../model/flaw.js'
import { MODES, type ModeTraits } from '../../model/modes.js'
import type { ProbeNote, ResourceUse, TargetCode } from '../../model/probe.js'
import type { TrialResult } from '../../model/trial.js'
import { probed } from '../../trial/probe.js'
import { hasOnlyPlainFaults } from '../../trial/shared-state.js'
import { isShipped } from '../shipped/shipped.js'
import { type WatchedTrial, withImportHooks } from './watched-trial.js'

/** What one watched serial run shows of a workload. */
export interface Observed {
  /** Its serial cell, ready for experiments. */
  cell: Cell
  /** False only if every way into the addon was followed, and no call took one. */
  mayReachAddon: boolean
  uses: ResourceUse[]
  leftOpen: Flaw | null
  /** Its first call of a function that only a main thread has. It may leave that out in a worker. */
  mainOnly?: Flaw | undefined
}

const notesOf = <T extends ProbeNote['type']>({ probeNotes = [] }: TrialResult, type: T) =>
  probeNotes.filter((note): note is ProbeNote & { type: T } => note.type === type)

/** Null if its plain serial run failed, which leaves nothing to clear, or if the runtime cannot be probed. */
export async function observe(
  run: WatchedTrial,
  target: TargetCode,
  runner: ExtraTrialRunner,
): Promise<Observed | null> {
  const { faults, outcome } = run.trial
  const didNotEnd = faults.length > 0 && faults.every((fault) => ['lingered', 'leaked'].includes(fault.outcome))
  if (!adapterOf(run.cell.runtime).isNode || (outcome !== 'passed' && !didNotEnd)) return null
  const plain = { ...(run.needsHooks ? withImportHooks(run.cell) : run.cell), target }
  const cell = didNotEnd ? probed(plain, 'release') : plain
  const trial = await runner.run(probed(cell, 'observe'), 0)
  const has = (type: ProbeNote['type']): boolean => notesOf(trial, type).length > 0
  const isWhole = trial.outcome === outcome || trial.outcome === 'passed'
  const mayReachAddon = has('native-call') || has('lost-track') || !has('following') || !isWhole
  // A shipped workload shares files only where its package supports that.
  if (isShipped(cell)) return { cell: run.cell, mayReachAddon, uses: [], leftOpen: null }
  const [held] = trial.outcome === 'passed' ? notesOf(trial, 'released') : []
  const leftOpen = held ? flawOf(cell, 'left-open', held.what, held.place) : null
  const [mainOnly] = notesOf(trial, 'main-only').map(({ what, place }) => flawOf(cell, 'main-thread-only', what, place))
  return { cell: leftOpen ? cell : plain, mayReachAddon, uses: notesOf(trial, 'use'), leftOpen, mainOnly }
}

const flawOf = ({ workload }: Cell, kind: Flaw['kind'], what: string, place: Flaw['place']): Flaw => ({
  kind,
  workload: workload.name,
  what,
  place,
})

/** Finds the flaws that would spoil these cells, and changes the cells so that they still test what they can. */
export async function aroundFlaws(
  planned: Cell[],
  observed: Observed[],
  runner: ExtraTrialRunner,
): Promise<{ cells: Cell[]; flaws: Flaw[] }> {
  let cells = planned
  const flaws: Flaw[] = []
  for (const [name, [seen]] of groupBy(observed, ({ cell }) => cell.workload.name)) {
    const own = planned.filter(({ workload }) => workload.name === name)
    const modes = own.map(({ mode }) => MODES[mode])
    const collision = await findCollision(seen, own, runner)
    const leftover = modes.some(({ interrupts }) => interrupts) ? await findLeftover(seen, runner) : null
    const mainOnly = modes.some(hasThreads) ? await findMainOnly(seen, runner) : null
    flaws.push(...[seen.leftOpen, mainOnly, collision, leftover?.flaw].flatMap((flaw) => flaw ?? []))
    const group = seen.uses.some(({ scope }) => scope === 'outside') ? OUTSIDE : null
    cells = cells.map((cell) => {
      if (cell.workload.name !== name) return cell
      const { target, probe } = adapterOf(cell.runtime).isNode ? seen.cell : cell
      const traits = MODES[cell.mode]
      return {
        ...cell,
        ...(target && { target }),
        ...(probe && { probe }),
        workload: { ...cell.workload, group: cell.workload.group ?? group },
        ...(collision && !traits.isBaseline && changeFor(collision, worksWithOneCopy(traits))),
        // Whatever a stop leaves outside the trial would be in the way of the later trials, and of the user.
        ...(leftover && traits.interrupts && changeFor(leftover.flaw, !traits.sweeps && leftover.scope !== 'outside')),
        ...(mainOnly && hasThreads(traits) && changeFor(mainOnly, false)),
      }
    })
  }
  return { cells, flaws }
}

const changeFor = (flaw: Flaw, worksAlone: boolean): Partial<Cell> =>
  worksAlone ? { workers: 1 } : { skip: `The workload ${flawWords(flaw).does}.` }

const hasThreads = ({ workers }: ModeTraits): boolean => workers === 'threads' || workers === 'mixed'

/** Whether an error's stack has that line. Mocha shortens the paths. */
const isNamedIn = (faults: TrialResult['faults'], { place }: Pick<Flaw, 'place'>): boolean =>
  place !== null && faults.some(({ detail }) => detail?.includes(`${basename(place.file)}:${place.line}:`))

async function findMainOnly({ cell, mainOnly }: Observed, runner: ExtraTrialRunner): Promise<Flaw | null> {
  if (!mainOnly) return null
  const { faults } = await runner.run({ ...cell, mode: 'threads', workers: 1 }, 0)
  return isNamedIn(faults, mainOnly) ? mainOnly : null
}

/** Whether a trial with one worker evaluates the workload once, and makes one call at a time. */
function worksWithOneCopy({
  isPlain,
  interrupts,
  terminatesIdle,
  takesTurns,
  reevaluates,
  pressure,
}: ModeTraits): boolean {
  if (reevaluates || pressure === 'overlap' || pressure === 'turnover') return false
  return Boolean(isPlain || interrupts || terminatesIdle || takesTurns || pressure)
}

/** One use of each file or port that several workers use, or that each would as it loads. Ports come first. */
function sharedAmong(uses: ResourceUse[]): ResourceUse[] {
  const rank = ({ action }: ResourceUse): number => ['listens', 'hands', 'writes', 'removes'].indexOf(action)
  return [...groupBy(uses, ({ name }) => name).values()]
    .filter((same) => same.some(({ worker }) => worker === null || worker !== same[0].worker))
    .map(([first]) => first)
    .sort((a, b) => rank(a) - rank(b))
}

/** Separate processes share no memory, so copies that fail only beside each other there have met outside the addon. */
async function findCollision(seen: Observed, own: Cell[], runner: ExtraTrialRunner): Promise<Flaw | null> {
  const shared = sharedAmong(seen.uses)
  const beside = own.find(({ mode }) => !MODES[mode].isBaseline && MODES[mode].pressure !== 'collection')
  if (shared.length === 0 || beside === undefined) return null
  const workload = { ...seen.cell.workload, compare: beside.workload.compare }
  const inProcesses = probed({ ...seen.cell, workload, mode: 'fork', compareIfPossible: true }, 'widen')
  const sharesPid = shared.some(({ hasPid }) => hasPid) && own.some(({ mode }) => MODES[mode].concurrentThreads)
  // The addon's own use of a file that it was given is the workload's affair only if the addon refuses cleanly.
  const isOwnUse = seen.uses.some(({ action, name }) => action !== 'hands' && shared.some((one) => one.name === name))
  const collides = (trial: TrialResult): boolean =>
    hasOnlyPlainFaults(trial) && (isOwnUse || trial.faults.every(({ thrown }) => thrown !== undefined))

  for (const cell of [inProcesses, ...(sharesPid ? [probed(inProcesses, 'as-threads')] : [])]) {
    const trial = await runner.run({ ...cell, workers: Math.max(2, cell.workers) }, 0)
    if (!collides(trial) || (await runner.run({ ...cell, workers: 1 }, 0)).outcome !== 'passed') continue
    const named = seen.uses.find((use) => isNamedIn(trial.faults, use) && shared.some(({ name }) => name === use.name))
    const { action, name, place } = shared.find((one) => one.name === named?.name) ?? (shared[0] as ResourceUse)
    return flawOf(cell, action === 'listens' ? 'shared-port' : 'shared-file', name, place)
  }
  return null
}

/** A stopped worker removes none of its files. */
async function findLeftover({ cell, uses }: Observed, runner: ExtraTrialRunner) {
  const shared = sharedAmong(uses).map(({ name }) => name)
  const isInTheWay = ({ action, scope, name }: ResourceUse): boolean =>
    action === 'removes' && (scope !== 'ctx' || shared.includes(name))
  if (!uses.some(isInTheWay)) return null
  const { does = [] } = cell.probe ?? {}
  const [blocked] = notesOf(
    await runner.run({ ...cell, probe: { does: [...does, 'leave-behind'], shared } }, 0),
    'blocked',
  )
  return blocked
    ? { flaw: flawOf(cell, 'left-file', blocked.use.name, blocked.use.place), scope: blocked.use.scope }
    : null
}
