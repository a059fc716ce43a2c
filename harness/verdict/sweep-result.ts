// The verdict on a whole sweep, from those on its processes.

import type { Cell } from '../model/cell.js'
import { CONDITIONS } from '../model/condition.js'
import { distinctNotices, type Notice, usesV8, withNotices } from '../model/notices.js'
import type { Stack } from '../model/stack.js'
import type { NapiCall, SiteCounts } from '../model/sweep.js'
import type { Fault, Sweep, TrialResult } from '../model/trial.js'
import type { Coverage, FatalStops } from './sweep-coverage.js'
import type { Site } from './sweep-log.js'
import { conditionAt, isOnlySuspected, type SweepProcess } from './sweep-process.js'
import { judge, summaryOf } from './verdict.js'

export interface Swept {
  coverage: Coverage
  processes: SweepProcess[]
  /** The process that was skipped, or had a fault that no stop can have caused. */
  endedBy: SweepProcess | null
  /** Those of the processes that had a fault. */
  stacks: Map<SweepProcess, Stack[]>
  describe(site: Site): NapiCall
  usingV8: string[]
  notices: Notice[]
}

/** The result shows the process whose fault is the most easily met, and holds the faults of all the others too. */
export function judgeSweep(cell: Cell, trial: number, swept: Swept): TrialResult {
  const { coverage, processes, endedBy, stacks, usingV8 } = swept
  const rank = ({ hold, process }: FatalStops): number =>
    2 * CONDITIONS.indexOf(conditionAt(hold.site)) + Number(isOnlySuspected(process))
  const fatal = [...coverage.fatal.values()].sort((a, b) => rank(a) - rank(b) || b.sites.size - a.sites.size)
  const sweep: Sweep = {
    sites: coverage.counts(),
    stops: processes.reduce((sum, { holds }) => sum + holds.length, 0),
    processes: processes.length,
    usingV8,
    faults: fatal.map((each) => describeFault(each, swept)),
  }
  const [plain, afterStops] = [endedBy?.faults ?? [], sweep.faults.flatMap((fault) => fault.faults)]
  const isPlainFirst = endedBy !== null && plain.length > 0 && !isOnlySuspected(endedBy)
  const faults = isPlainFirst ? [...plain, ...afterStops] : [...afterStops, ...plain]
  const shown = (isPlainFirst ? endedBy : (fatal[0]?.process ?? endedBy ?? processes[0])) as SweepProcess
  if (faults.length === 0 && sweep.sites.stopped === 0) shown.seen.skipped ??= whyNotSwept(sweep)
  const { betweenCalls: _, ...result } = judge({ ...cell, workers: shown.stops.workers }, trial, shown.seen, faults)
  const [lead] = faults
  const durationMs = Math.round(processes.reduce((sum, { seen }) => sum + seen.endedAt - seen.startedAt, 0))
  const limits = result.outcome === 'skipped' ? [] : limitsOf(sweep, endedBy !== null)
  return {
    ...withNotices(result, [...distinctNotices(swept.notices), ...limits]),
    ...(lead && summaryOf(lead)),
    counts: true,
    startedAt: new Date(Date.now() - durationMs).toISOString(),
    durationMs,
    stacks: stacks.get(shown) ?? [],
    sweep,
  }
}

function describeFault({ hold, process, sites }: FatalStops, { describe, stacks }: Swept): Sweep['faults'][number] {
  const { site, failed } = hold
  const condition = conditionAt(site)
  const faults = process.faults.map((fault) => ({ ...fault, condition }))
  const { seen, stops } = process
  const crash = seen.crashOf(seen.main.pid)
  const isOnWorker = crash?.tid === seen.participant(hold.worker).tid
  return {
    condition,
    sites: sites.size,
    site: describe(site),
    failedCall: failed && { ...describe(failed), status: failed.status },
    crashedInSameCallback: isOnWorker && (crash?.frames ?? []).some(({ address }) => Number(address) === failed?.entry),
    stops,
    ...summaryOf(faults[0] as Fault),
    faults,
    stacks: stacks.get(process) ?? [],
    stderr: seen.stderr,
  }
}

function whyNotSwept({ sites, usingV8 }: Sweep): string {
  if (sites.found > 0) return `No worker could be stopped at any of the ${sites.found} places that were found.`
  return usingV8.length > 0
    ? `No worker could be stopped at a Node-API call: ${usesV8(usingV8)}. The modes that stop workers at random still test it.`
    : 'There was nowhere to stop a worker: the workload reached no call of Node-API.'
}

function limitsOf({ sites, usingV8 }: { sites: SiteCounts; usingV8: string[] }, endedEarly: boolean): Notice[] {
  const cut: Notice = endedEarly
    ? 'No more workers were stopped, since the workload fails even when no worker is stopped.'
    : { code: 'sweep-cut', data: null }
  return [
    ...(sites.cut > 0 ? [cut] : []),
    ...(usingV8.length > 0 ? [{ code: 'uses-v8', data: { binaries: usingV8, unseenBy: 'sweep' } } as const] : []),
  ]
}
