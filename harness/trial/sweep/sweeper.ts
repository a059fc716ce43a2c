// The order of a sweep: find the sites, stop workers at them by terminate(), and then by process.exit().
import type { SweepPlan } from '../../cell/protocol.js'
import { CONDITIONS, type Condition } from '../../model/condition.js'
import { FULL_BUDGETS, type Stops, type SweepBudget, type SweepOptions } from '../../model/sweep.js'
import { instrumentFaults } from '../../verdict/evidence.js'
import { Coverage } from '../../verdict/sweep-coverage.js'
import type { Site } from '../../verdict/sweep-log.js'
import { isOnlySuspected, type SweepProcess } from '../../verdict/sweep-process.js'

export type RunProcess = (plan: Omit<SweepPlan, 'patienceMs'>) => Promise<SweepProcess>

/** A stop that ends only at the timeout takes as much of the budget as this many crashes. */
const HANG_COST = 20

export class Sweeper {
  coverage: Coverage = new Coverage()
  readonly processes: SweepProcess[] = []
  readonly notices: string[] = []
  /** A process that was skipped, or had a fault that no stop can have caused. It ends the sweep. */
  endedBy: SweepProcess | null = null
  readonly #launcher: RunProcess
  #sharesProcesses = true

  constructor(launcher: RunProcess) {
    this.#launcher = launcher
  }

  async run({ only, budgets = FULL_BUDGETS, leavesOutInitOf = [] }: SweepOptions): Promise<void> {
    if (only && (await this.#repeat(only))) return
    const { reached } = await this.#launch({ wanted: [], by: 'terminate', workers: { least: 2, most: 2 } })
    const isLeftOut = ({ stage, frames }: Site) => stage === 'init' && leavesOutInitOf.includes(frames[0].library)
    this.coverage.add(reached.flat().filter((site) => !isLeftOut(site)))
    for (const condition of CONDITIONS) {
      const left = { ...budgets[condition] }
      await this.#terminateAtEach(condition, left)
      await this.#exitAtEach(condition, left)
    }
  }

  /** Makes recorded stops again. False if their sites are gone, as they are once the addon has been rebuilt. */
  async #repeat(recorded: Stops[]): Promise<boolean> {
    for (const { by, sites, workers } of recorded) {
      const process = await this.#launch({ wanted: sites, by, workers: { least: workers, most: workers } })
      if (this.endedBy) return true
      if (process.holds.length < sites.length && process.faults.length === 0) {
        this.notices.push(
          'A recorded place was not reached, as happens after a rebuild, so all places were tried anew.',
        )
        this.coverage = new Coverage()
        return false
      }
      this.coverage.add(process.holds.map(({ site }) => site))
      this.#note(process)
    }
    this.notices.push('Only the stops that had failed were made again, so other places were not tested.')
    return true
  }

  async #terminateAtEach(condition: Condition, left: SweepBudget): Promise<void> {
    while (!this.endedBy && left.terminations > 0 && left.fatal > 0) {
      const [untried, places] = [this.coverage.untried(condition), this.coverage.untriedPlaces(condition)]
      if (untried.length === 0) return
      // If the budget may not last, code that has not been tried at all goes first.
      const wanted = untried.length > left.terminations && places.length > 0 ? places : untried
      // The process ends with the first later worker that comes to no wanted site, so each stop has one after it.
      const workers = { least: 1, most: this.#sharesProcesses ? left.terminations + 1 : 1 }
      const process = await this.#launch({ wanted: idsOf(wanted), by: 'terminate', workers })
      if (this.endedBy) return
      if (process.holds.length === 0) this.coverage.noteNotReached(wanted)
      left.terminations -= Math.max(1, process.holds.length)
      this.coverage.noteStops(process)
      left.fatal -= this.#note(await this.#isolate(process))
    }
  }

  /** A worker's end is much the same either way, so when the budget is small each kind of callback gets one exit. */
  async #exitAtEach(condition: Condition, left: SweepBudget): Promise<void> {
    const unreachable = new Set<string>()
    for (let turn = 0; !this.endedBy && left.exits > 0 && left.fatal > 0; turn++, left.exits--) {
      const kinds = this.coverage
        .untriedByExit(condition)
        .map((sites) => idsOf(sites).filter((id) => !unreachable.has(id)))
        .filter((ids) => ids.length > 0)
      const wanted = kinds[turn % kinds.length]
      if (wanted === undefined) return
      const process = await this.#launch({ wanted, by: 'exit', workers: { least: 1, most: 1 } })
      if (process.holds.length === 0) for (const id of wanted) unreachable.add(id)
      left.fatal -= this.#note(process)
    }
  }

  /** A fault in a shared process may be an earlier stop's doing, so the last stop is made again in a new process. */
  async #isolate(shared: SweepProcess): Promise<SweepProcess> {
    const last = shared.holds.at(-1)
    if (shared.faults.length === 0 || last === undefined || last.worker === 0) return shared
    // If another worker had started by then, the fault may need that one too.
    const count = shared.stops.workers - last.worker
    const alone = await this.#launch({
      wanted: [last.site.id],
      by: 'terminate',
      workers: { least: count, most: count },
    })
    const isAsGrave = isOnlySuspected(shared) || !isOnlySuspected(alone)
    if (alone.faults.length > 0 && alone.holds.length > 0 && isAsGrave) return alone
    if (this.endedBy || !isOnlySuspected(shared)) return shared
    // Only two workers have been seen to run with no stop, and the workload may not bear this many.
    const all = shared.stops.workers
    const unstopped = await this.#launch({ wanted: [], by: 'terminate', workers: { least: all, most: all } })
    return unstopped.cannotShare ? { ...shared, faults: [] } : shared
  }

  /** Says how much of the budget for fatal stops the process took. */
  #note(process: SweepProcess): number {
    this.coverage.noteStops(process)
    const [hold, fault] = [process.holds.at(-1), process.faults[0]]
    if (!hold || !fault || process === this.endedBy) return 0
    this.coverage.noteFatal(process, hold)
    if (process.holds.length > 1) this.#sharesProcesses = false
    // A workload that leaves something behind at every stop must not keep the sweep from finding a crash.
    if (fault.suspected) return 0
    return fault.outcome === 'timed-out' ? HANG_COST : 1
  }

  async #launch(plan: Parameters<RunProcess>[0]): Promise<SweepProcess> {
    const process = this.#allowForLeftovers(await this.#launcher(plan))
    const { faults, holds, seen, cannotShare } = process
    this.processes.push(process)
    const isOurs = faults.some(({ outcome }) => outcome === 'harness-error')
    if (isOurs || seen.skipped !== null || (faults.length > 0 && holds.length === 0)) this.endedBy = process
    if (cannotShare && this.#sharesProcesses) {
      this.#sharesProcesses = false
      this.notices.push(`Each stop got a process of its own, since a later worker failed: ${cannotShare.message}`)
    }
    return process
  }

  /** What a stop left in the way of the next worker may be a file, and so be in the way of later processes too. */
  #allowForLeftovers(process: SweepProcess): SweepProcess {
    const { faults, holds, evidence } = process
    const onlyThrew = faults.every(({ outcome }) => outcome === 'failed') && instrumentFaults(evidence).length === 0
    if (holds.length > 0 || !onlyThrew || !this.processes.some(isOnlySuspected)) return process
    return { ...process, faults: faults.map((fault) => ({ ...fault, suspected: true })) }
  }
}

const idsOf = (sites: Site[]): string[] => sites.map(({ id }) => id)
