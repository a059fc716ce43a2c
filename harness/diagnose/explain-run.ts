// Gives the failed cells of any run their culprit, cause and advice, from the evidence alone. It runs no trial.

import { isOwnCode } from '../installed/folders.js'
import { createOwnerFinder, type Owner } from '../installed/owner.js'
import { groupBy } from '../model/collections.js'
import type { Scene } from '../model/culprit.js'
import type { RunListener } from '../model/events.js'
import type { ModeName } from '../model/modes.js'
import type { CellResult, Explanation } from '../model/result.js'
import type { TrialResult } from '../model/trial.js'
import type { RunOptions } from '../run/options.js'
import { adviseOn } from './advice.js'
import { addonIn } from './blame.js'
import { findCulprit } from './culprit.js'
import { diagnose } from './diagnose.js'
import { describeBinaries, isFault, type Symptoms } from './evidence.js'
import { statedCause } from './findings.js'

/** One trial is kept whole for each way in which a cell fails, up to this many. */
const MAX_KINDS = 50

type Kind = { trial: TrialResult; count: number }

/** The options that make a run explain its failures. `listeners` are the run's other listeners. */
export function explaining(listeners: RunListener[] = []): Required<Pick<RunOptions, 'listeners' | 'explain'>> {
  const kindsByCell = new Map<string, Map<string, Kind>>()
  const finders = new Map<string, (binary: string) => Owner>()

  async function explainTrial(trial: Symptoms, mode: ModeName): Promise<Explanation> {
    const project = trial.scene?.folder ?? process.cwd()
    const ownerOf = finders.get(project) ?? createOwnerFinder(project)
    finders.set(project, ownerOf)
    const { owner, ...accused } = findCulprit(trial, ownerOf)
    const diagnosis = await diagnose({
      trial,
      mode: trial.scene ? modeLike(trial.scene) : mode,
      ...(owner && { binaries: await describeBinaries([owner.binary]) }),
    })
    const situation = { isOwn: owner === null || isOwnCode(owner.binary), workloadThrows: false }
    const cause =
      diagnosis.code === 'unknown' ? null : { ...statedCause(diagnosis), ...(await diagnosis.advise(situation)) }
    const advice = adviseOn(trial, cause, owner, project)
    return { ...accused, cause, ...((advice.now || advice.next) && { advice }) }
  }

  async function explainCell(cell: CellResult): Promise<CellResult> {
    if (cell.ok || !isFault(cell)) return cell
    const explained = { ...cell, ...(await explainTrial(cell, cell.mode)) }
    const kinds = [...(kindsByCell.get(cell.id)?.values() ?? [])]
    if (kinds.length < 2) return explained
    const all = []
    for (const { trial, count } of kinds) all.push({ ...trial, ...(await explainTrial(trial, cell.mode)), count })
    const alike = groupBy(all, ({ outcome, culprit, cause }) =>
      JSON.stringify([culprit ? [culprit.package, culprit.version] : outcome, cause?.code]),
    )
    const failures = [...alike.values()].map((group) => ({
      ...group[0],
      count: group.reduce((sum, { count }) => sum + count, 0),
    }))
    const tellsMore = failures.length > 1 && failures.some(({ culprit }) => culprit)
    return tellsMore ? { ...explained, byCulprit: failures.sort((a, b) => b.count - a.count) } : explained
  }

  const listener: RunListener = (event) => {
    if (event.type !== 'trial-end' || event.result.ok || !isFault(event.result)) return
    const kinds = kindsByCell.get(event.cell) ?? new Map<string, Kind>()
    kindsByCell.set(event.cell, kinds)
    const key = kindOf(event.result)
    const kind = kinds.get(key) ?? { trial: event.result, count: 0 }
    kind.count++
    if (kinds.size < MAX_KINDS) kinds.set(key, kind)
  }

  return {
    listeners: [listener, ...listeners],
    async explain(result) {
      const cells: CellResult[] = []
      for (const cell of result.cells) cells.push(await explainCell(cell))
      return { ...result, cells }
    },
  }
}

/** The rules of causes ask a mode what happened to the workers. A command is given the mode that it resembles. */
function modeLike({ interrupted, hasWorkers }: Scene): ModeName {
  return interrupted ? 'terminate' : hasWorkers ? 'threads' : 'fork'
}

function kindOf({ outcome, signal, phase, stacks }: TrialResult): string {
  const addons = stacks.flatMap((stack) => addonIn(stack, [])?.binary ?? stack.fault?.library ?? [])
  return JSON.stringify([outcome, signal, phase, [...new Set(addons)].sort()])
}
