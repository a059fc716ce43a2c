// What the watcher recorded in one process of a sweep.
import type { Site, Visit } from '../model/watcher-protocol.js'

export type { Site }

/** What followed when one worker was held and stopped. */
export interface Hold {
  worker: number
  site: Site
  /** The site itself, and those that the worker then went through in the same callback until a call failed. */
  passed: string[]
  failed: (Site & { status: string }) | null
}

export interface SweepLog {
  /** For each worker, the sites that it came to, in order. They are listed only if none is wanted. */
  reached: Site[][]
  /** By worker, in order. */
  holds: Map<number, Hold>
}

export function sweepLogOf(records: Visit[]): SweepLog {
  const log: SweepLog = { reached: [], holds: new Map() }
  for (const { event, worker, site } of records) {
    const hold = log.holds.get(worker)
    if (event === 'reached') {
      if (!log.reached[worker]?.push(site)) log.reached[worker] = [site]
    } else if (event === 'held') log.holds.set(worker, { worker, site, passed: [site.id], failed: null })
    else if (event === 'passed') hold?.passed.push(site.id)
    else if (hold) hold.failed = { ...site, status: event }
  }
  return log
}
