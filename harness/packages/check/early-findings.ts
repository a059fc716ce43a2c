// Tells of a finding while a check still runs. It rests on one trial's evidence, so the final report may say more.
import { findCulprit } from '../../diagnose/culprit.js'
import { diagnose } from '../../diagnose/diagnose.js'
import { describeBinaries, isFault, type Symptoms } from '../../diagnose/evidence.js'
import { eachFaultOf } from '../../diagnose/sweep.js'
import { createOwnerFinder } from '../../installed/owner.js'
import type { Cell } from '../../model/cell.js'
import type { RunListener } from '../../model/events.js'

export interface EarlyFindings {
  listener: RunListener
  /** Resolves once all that has been found so far is told. */
  told(): Promise<void>
}

/** A fault counts as confirmed by its cell's second unexpected trial, or by the first if the cell has only one. */
export function tellEarly(cells: Cell[], files: string[], tell: (message: string) => void): EarlyFindings {
  const byId = new Map(cells.map((cell) => [cell.id, cell]))
  const unexpected = new Map<string, number>()
  const kinds = new Set<string>()
  const ownerOf = createOwnerFinder(process.cwd())
  let binaries: ReturnType<typeof describeBinaries> | undefined
  let told = Promise.resolve()

  async function tellOf({ id, mode }: Cell, trial: Symptoms): Promise<void> {
    binaries ??= describeBinaries(files)
    const { code, evidence, doubt } = await diagnose({ trial, mode, binaries: await binaries })
    const isKnown = code !== 'unknown'
    const ending = trial.signal === null ? trial.outcome : `${trial.outcome} (${trial.signal})`
    const kind = isKnown ? code : ending
    if (kinds.has(kind)) return
    kinds.add(kind)
    const { culprit } = findCulprit(trial, ownerOf, isKnown)
    const where = culprit ? ` in ${[culprit.package, culprit.version].filter(Boolean).join(' ')}` : ''
    const cause = isKnown ? `${doubt === null ? 'Cause' : 'Likely cause'}: ${code}. ${evidence}` : trial.message
    tell(`Found a fault${where}: ${id} ${ending}.${cause ? `\n  ${cause.split('\n')[0]}` : ''}`)
  }

  return {
    listener(event) {
      if (event.type !== 'trial-end' || event.result.ok || !isFault(event.result)) return
      const cell = byId.get(event.cell) as Cell
      const count = (unexpected.get(cell.id) ?? 0) + 1
      unexpected.set(cell.id, count)
      // A hang may end its cell at once.
      const mayBeLast = cell.repeat === 1 || ['timed-out', 'lingered'].includes(event.result.outcome)
      if (count > 2 || (count === 1 && !mayBeLast)) return
      const [trial = event.result] = eachFaultOf(event.result)
      // The final diagnosis makes the same steps, and reports it if one fails.
      told = told.then(() => tellOf(cell, trial)).catch(() => {})
    },
    told: () => told,
  }
}
