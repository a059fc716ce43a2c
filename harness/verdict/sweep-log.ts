// What the watcher recorded in one process of a sweep.

export interface Site {
  /** The stage, the function, the binary's file name and the return offsets. It is the same in every process. */
  id: string
  stage: string
  name: string
  /** The addon's frames that made the call, innermost first. */
  frames: [Frame, ...Frame[]]
  /** The address that the addon's outermost frame returns to. It tells a call from a completion, and so on. */
  entry: number
}

interface Frame {
  library: string
  offset: number
  fileAddress: number
}

export interface SweepRecord {
  /** `reached`, `held`, `passed`, or the status of the first call that failed. */
  event: string
  worker: number
  site: Site
}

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

export function sweepLogOf(records: SweepRecord[]): SweepLog {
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
