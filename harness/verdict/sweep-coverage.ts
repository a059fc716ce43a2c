// What a sweep has learned about each site, and which sites it should try next.
import { groupBy } from '../model/collections.js'
import type { Condition } from '../model/condition.js'
import type { SiteCounts } from '../model/sweep.js'
import type { Hold, Site } from './sweep-log.js'
import { conditionAt, isOnlySuspected, type SweepProcess } from './sweep-process.js'

/** The fatal stops after which the same call was the first to fail. */
export interface FatalStops {
  /** The first of them, and its process. */
  hold: Hold
  process: SweepProcess
  sites: Set<string>
}

export class Coverage {
  readonly sites = new Map<string, Site>()
  readonly fatal = new Map<string, FatalStops>()
  readonly #stopped = new Set<string>()
  readonly #stoppedByExit = new Set<string>()
  readonly #notReached = new Set<string>()

  add(sites: Site[]): void {
    for (const site of sites) this.sites.set(site.id, site)
  }

  /** The sites that have not had their turn, in the order in which they were found. */
  untried(condition: Condition): Site[] {
    return this.#of(condition).filter(({ id }) => !this.#stopped.has(id) && !this.#notReached.has(id))
  }

  /** Of the untried sites, one for each call instruction that has not been tried by way of another caller. */
  untriedPlaces(condition: Condition): Site[] {
    const tried = new Set(this.#of(condition).flatMap((site) => (this.#stopped.has(site.id) ? placeOf(site) : [])))
    return [...groupBy(this.untried(condition), placeOf)].flatMap(([place, [first]]) => (tried.has(place) ? [] : first))
  }

  /** The sites that survived `terminate()` and have not met `process.exit()`, by kind of callback. */
  untriedByExit(condition: Condition): Site[][] {
    const sites = this.#of(condition).filter(
      ({ id }) => this.#stopped.has(id) && !this.#stoppedByExit.has(id) && !this.#isFatal(id),
    )
    return [...groupBy(sites, ({ entry }) => entry).values()]
  }

  noteNotReached(sites: Site[]): void {
    for (const { id } of sites) this.#notReached.add(id)
  }

  noteStops({ holds, stops }: SweepProcess): void {
    for (const id of holds.flatMap(({ passed }) => passed).filter((each) => this.sites.has(each))) {
      this.#stopped.add(id)
      this.#notReached.delete(id)
      if (stops.by === 'exit') this.#stoppedByExit.add(id)
    }
  }

  /** Blames the fault of a process on its last stop. */
  noteFatal(process: SweepProcess, hold: Hold): void {
    // If it took several stops, the call that failed after the last one need have nothing to do with the fault.
    const blamed = process.holds.length > 1 ? { ...hold, failed: null } : hold
    const key = JSON.stringify([
      conditionAt(hold.site),
      blamed.failed && placeOf(blamed.failed),
      process.faults[0]?.outcome,
      isOnlySuspected(process),
      process.stops.workers > 1,
    ])
    const group = this.fatal.get(key) ?? { hold: blamed, process, sites: new Set() }
    for (const id of hold.passed) if (this.sites.has(id) && !this.#isFatal(id)) group.sites.add(id)
    this.fatal.set(key, group)
  }

  counts(): SiteCounts {
    const [found, stopped, notReached] = [this.sites.size, this.#stopped.size, this.#notReached.size]
    return {
      found,
      inCalls: this.#of('call-in-flight').length,
      stopped,
      stoppedByExit: this.#stoppedByExit.size,
      fatal: [...this.fatal.values()].reduce((sum, { sites }) => sum + sites.size, 0),
      notReached,
      cut: found - stopped - notReached,
    }
  }

  #of(condition: Condition): Site[] {
    return [...this.sites.values()].filter((site) => conditionAt(site) === condition)
  }

  #isFatal(id: string): boolean {
    return [...this.fatal.values()].some(({ sites }) => sites.has(id))
  }
}

const placeOf = ({ frames: [{ library, offset }] }: Site): string => `${offset} ${library}`
